package license

import (
	"strings"
	"time"

	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/field/cursor"
)

// Query selects a page of licenses. An empty filter matches all. A provider is given only the filters that
// its Features have.
type Query struct {
	Domain           string
	ProductionDomain string
	Reference        string
	// HasReference, unless it is nil, keeps the licenses that have a reference, or those that have none.
	HasReference *bool
	// Email and Search ignore case. Search matches a part of the name. At an outside provider, it also matches
	// a part of the reference or the email. At an Authority, it also matches a key that the license had until it
	// was rotated.
	Email, Search string
	// Part and KeyEnd are for Service.Search, and combine with no other filter. A provider may end a page of
	// Part early, even before its first match. KeyEnd keeps the licenses for which HasKeyEnd holds.
	Part   Part
	KeyEnd string
	Status Status
	// Plan is an id or a code.
	Plan string
	// If either of these is set, the list is sorted by expiry, soonest first.
	ExpiresBefore, ExpiresAfter *time.Time

	After cursor.Cursor
	Limit int
	// MaxBytes, unless it is 0, lets a provider return a Partial page of about that size. A provider that has
	// its licenses in memory anyway ignores it.
	MaxBytes int
	// Fresh refuses any cached copy.
	Fresh bool
}

// byExpiry starts the id in a cursor of a list that is sorted by expiry. A cursor from the other order
// would skip licenses, and the prefix lets check refuse it.
const byExpiry = "expiry:"

// ByExpiry reports whether the soonest expiry comes first, and not the newest license.
func (q Query) ByExpiry() bool { return q.ExpiresBefore != nil || q.ExpiresAfter != nil }

// CursorOf returns a license's position in the list.
func (q Query) CursorOf(l License) cursor.Cursor {
	if q.ByExpiry() {
		return cursor.At(*l.Terms.ExpiresAt, byExpiry+l.ID)
	}
	return l.Cursor()
}

// Position returns the time and the id after which the page starts.
func (q Query) Position() cursor.Cursor {
	return cursor.Cursor{Micros: q.After.Micros, ID: strings.TrimPrefix(q.After.ID, byExpiry)}
}

// filters returns the names of the filters that q uses, out of those that a provider may lack.
func (q Query) filters() (names []string) {
	add := func(used bool, name string) {
		if used {
			names = append(names, name)
		}
	}
	add(q.Domain != "", "domain")
	add(q.ProductionDomain != "", "production_domain")
	add(q.Status != "", "status")
	add(q.Plan != "", "plan")
	add(q.ExpiresBefore != nil, "expires_before")
	add(q.ExpiresAfter != nil, "expires_after")
	return names
}

// check returns q normalised.
func (q Query) check() (Query, error) {
	if !q.After.IsZero() && strings.HasPrefix(q.After.ID, byExpiry) != q.ByExpiry() {
		return q, cursor.ErrInvalid
	}
	faults := fault.Fields{}
	q.Domain = optional(Host, "domain", q.Domain, faults)
	q.ProductionDomain = optional(Host, "production_domain", q.ProductionDomain, faults)
	// A + that was not escaped arrives as a space, which no address has.
	q.Email = optional(field.Email, "email", strings.ReplaceAll(q.Email, " ", "+"), faults)
	known := q.Status == "" || q.Status == Active || q.Status == Suspended || q.Status == Expired
	faults.AddIf(!known, "status", "must be active, suspended or expired")
	return q, faults.Err()
}
