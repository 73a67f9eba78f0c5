package operation

import (
	"context"
	"time"

	"keyward/internal/field"
	"keyward/internal/license"
)

// check asks the provider, never the cache, for what must be known before op is sent. It fails if
// op must not be sent. seen is nil if no list was read.
func (j *Journal) check(ctx context.Context, op *Operation, a Account) (seen *listing, err error) {
	if d, ok := a.Driver.(license.GettingDriver); ok && op.Kind != Create {
		if err := op.reread(ctx, d); err != nil {
			return nil, err
		}
	}
	if d, ok := a.Driver.(license.ClaimingDriver); ok && op.claim != "" {
		if seen, err = j.listAfterClaim(ctx, *op, a); err != nil {
			return nil, err
		}
		if holder, taken := seen.otherHolder(*op); taken {
			return nil, d.ErrTaken(holder)
		}
	}
	if !j.hasTimeToSend(ctx) {
		return nil, errAbandoned
	}
	return seen, nil
}

// hasTimeToSend keeps a write from running out of time halfway, which would leave its outcome unknown.
func (j *Journal) hasTimeToSend(ctx context.Context) bool {
	deadline, limited := ctx.Deadline()
	return ctx.Err() == nil && (!limited || time.Until(deadline) >= j.settings.Budget.Attempt/2)
}

// reread gets op's license, now that op holds its claim. Another write may have finished since the
// request read the license, so If-Match is checked again, and a renewal's date is worked out only here.
func (op *Operation) reread(ctx context.Context, d license.GettingDriver) error {
	current, err := d.Get(ctx, op.before.Handle())
	if err != nil {
		return err
	}
	if op.intent.Conditional {
		if err := (field.Precondition{op.before.Version()}).Check(current.Version); err != nil {
			return err
		}
	}
	op.before = current
	op.intent.Reread = true
	if op.intent.Renewal == nil {
		return nil
	}
	until, err := renewedUntil(ctx, d, current, *op.intent.Renewal)
	if err == nil {
		op.Change.Terms.ExpiresAt = field.Some(until)
	}
	return err
}

// renewedUntil returns the expiry that a renewal gives l. The journal stores and sends that date, so
// a repeat adds nothing.
func renewedUntil(ctx context.Context, d license.Driver, l license.License, r license.Renewal) (*time.Time, error) {
	l.Terms = new(*l.TermsOrTags())
	if plans, ok := d.(license.PlanDriver); ok && l.Terms.Plan != nil && r == (license.Renewal{}) {
		plan, err := plans.Plan(ctx, l.Terms.Plan.ID)
		if err != nil {
			return nil, err
		}
		l.Terms.Plan = &plan
	}
	// A provider may drop a fraction of a second, and the date would then never show.
	renewed, err := r.Apply(l, time.Now().UTC().Truncate(time.Second))
	return renewed.Terms.ExpiresAt, err
}
