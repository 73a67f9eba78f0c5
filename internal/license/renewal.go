package license

import (
	"cmp"
	"context"
	"time"

	"keyward/internal/fault"
	"keyward/internal/idempotency"
)

// Renewal extends a license until a time, or by a period. If it has neither, the plan's period is used.
// The JSON names go into stored fingerprints.
type Renewal struct {
	Until *time.Time `json:"until,omitzero"`
	By    Period     `json:"by,omitzero"`
}

// Renew extends a license's expiry and the end of its updates. A date that the license does not have stays
// unset.
func (s Service) Renew(ctx context.Context, req idempotency.Request, ref string, r Renewal) (Outcome, error) {
	renewer := s.Features().Renewer
	if renewer == nil {
		return Outcome{}, Unsupported("renewal")
	}
	faults := fault.Fields{}
	checkPeriod(&r.By, "by", time.Second, maxPeriod, faults)
	faults.AddIf(r.Until != nil && r.By != "", "by", "cannot be sent together with until")
	if err := faults.Err(); err != nil {
		return Outcome{}, err
	}
	return idempotency.Once(ctx, s.Keys, req, write("renew", ref, r),
		func(req idempotency.Request) (Receipt, error) { return renewer.Renew(ctx, req, ref, r) })
}

// Apply returns l renewed. It shortens nothing.
func (r Renewal) Apply(l License, now time.Time) (License, error) {
	before := l
	old := l.Terms
	plan := old.Follows()
	t := new(*old)
	l.Terms = t
	switch {
	case t.Unstarted != nil:
		return l, fault.Invalid("license", "has no date to extend until its first activation")
	case r.Until != nil:
		t.ExpiresAt = atLeast(t.ExpiresAt, *r.Until)
		t.UpdatesUntil = atLeast(t.UpdatesUntil, *r.Until)
		t.BillingDay = before.BillingDay()
		return l, nil
	case t.ExpiresAt == nil && t.UpdatesUntil == nil:
		return l, fault.Invalid("license", "has neither expires_at nor updates_until, so there is nothing to extend")
	case cmp.Or(r.By, plan.Duration, plan.Updates) == "":
		return l, fault.Invalid("by", "is required, or else until, since the license has no plan with a period")
	}
	// The customer kept using the product during grace, so a renewal in grace counts from the
	// old date. After grace it counts from now, so that the customer does not pay for the gap.
	inGrace := old.InGraceAt(now)
	extend := func(date *time.Time, by Period) *time.Time {
		if date == nil {
			return nil
		}
		from := now
		dayOfMonth := now.UTC().Day()
		if date.After(now) || (inGrace && !date.Before(*old.ExpiresAt)) {
			from = *date
			dayOfMonth = before.billingDayOf(from)
		}
		if months, _ := by.parts(); months > 0 && date == old.billedUntil() {
			t.BillingDay = dayOfMonth
		}
		return new(by.afterOnDay(from, dayOfMonth))
	}
	t.ExpiresAt = extend(old.ExpiresAt, cmp.Or(r.By, plan.Duration, plan.Updates))
	t.UpdatesUntil = extend(old.UpdatesUntil, cmp.Or(r.By, plan.Updates, plan.Duration))
	return l, nil
}

// Outlasts reports whether t expires later than old, or has later updates.
func (t *Terms) Outlasts(old *Terms) bool {
	return cmp.Or(compareEnds(t.ExpiresAt, old.ExpiresAt), compareEnds(t.UpdatesUntil, old.UpdatesUntil)) > 0
}

func atLeast(date *time.Time, until time.Time) *time.Time {
	if date != nil && date.Before(until) {
		return &until
	}
	return date
}
