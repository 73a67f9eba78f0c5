package license

import (
	"strings"
	"time"

	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/field/cursor"
)

// Query selects a page of licenses. An empty filter matches all.
type Query struct {
	Domain           string
	ProductionDomain string
	Reference        string
	// Email and Search ignore case. Search matches a part of the name. At an outside provider, it also matches
	// a part of the reference or the email. At an Authority, it also matches a key that the license had until it
	// was rotated.
	Email, Search string
	// Only an Authority is given the filters from here on. Plan is an id or a code.
	Status Status
	Plan   string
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

// checkOutside refuses the filters that an outside provider cannot apply.
func (q Query) checkOutside() error {
	faults := fault.Fields{}
	faults.AddIf(q.Status != "", "status", onlyBuiltIn)
	faults.AddIf(q.Plan != "", "plan", onlyBuiltIn)
	faults.AddIf(q.ExpiresBefore != nil, "expires_before", onlyBuiltIn)
	faults.AddIf(q.ExpiresAfter != nil, "expires_after", onlyBuiltIn)
	return faults.As(fault.UnsupportedByProvider)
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
