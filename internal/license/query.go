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
	// Email and Search are in any case. Search is a part of the name or, at an
	// outside provider, of the reference or the address.
	Email, Search string
	// Only an Authority is given the filters from here on. Plan is an id or a code.
	Status Status
	Plan   string
	// Either of these puts the soonest expiry first.
	ExpiresBefore, ExpiresAfter *time.Time

	After cursor.Cursor
	Limit int
	// MaxBytes, unless it is 0, lets a provider return a Partial page of about
	// that size. One that has its licenses in memory anyway does not.
	MaxBytes int
	// Fresh refuses any cached copy.
	Fresh bool
}

// byExpiry marks the cursors of that order, in which one of the other would skip licenses.
const byExpiry = "expiry:"

// ByExpiry reports whether the soonest expiry comes first, and not the newest license.
func (q Query) ByExpiry() bool { return q.ExpiresBefore != nil || q.ExpiresAfter != nil }

// CursorOf returns a license's place in the answer.
func (q Query) CursorOf(l License) cursor.Cursor {
	if q.ByExpiry() {
		return cursor.At(*l.Terms.ExpiresAt, byExpiry+l.ID)
	}
	return l.Cursor()
}

// Place returns the time and the id that the page follows.
func (q Query) Place() cursor.Cursor {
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
