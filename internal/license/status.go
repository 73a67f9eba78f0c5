package license

import (
	"cmp"
	"time"
)

// This file decides when a license has expired. Lists and counts need the same rule in SQL,
// so provider/local/status.go repeats it, and a property test there compares the two.

// Status says whether a license was in force at the moment when it was read.
type Status string

// The statuses. A license that is both suspended and past its expiry is Suspended.
const (
	Active    Status = "active"
	Suspended Status = "suspended"
	Expired   Status = "expired"
)

// GraceUntil returns the end of grace, or nil if the license has no expiry or no grace.
func (t *Terms) GraceUntil() *time.Time {
	if t.ExpiresAt == nil {
		return nil
	}
	return t.Grace.from(*t.ExpiresAt)
}

// EndsAt returns the moment at which the license becomes Expired, or nil if it never does.
func (t *Terms) EndsAt() *time.Time { return cmp.Or(t.GraceUntil(), t.ExpiresAt) }

// StatusAt returns the status that the license has at the given moment.
func (t *Terms) StatusAt(now time.Time) Status {
	if t.Status == Suspended {
		return Suspended
	}
	if end := t.EndsAt(); end != nil && !end.After(now) {
		return Expired
	}
	return Active
}

// InGraceAt reports whether the expiry has passed and the grace has not, even if the license is suspended.
func (t *Terms) InGraceAt(now time.Time) bool {
	return t.ExpiresAt != nil && !t.ExpiresAt.After(now) && t.EndsAt().After(now)
}
