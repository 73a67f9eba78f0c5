package stripe

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"keyward/internal/idempotency"
	"keyward/internal/license"
	"keyward/internal/platform/postgres"
)

// vendor applies events to one consumer's payments. Each of its steps is safe to repeat, so an event that fails
// halfway is simply applied again.
type vendor struct {
	id       string
	db       *postgres.DB
	licenses license.Service
}

func (v vendor) request() idempotency.Request { return idempotency.Request{ConsumerID: v.id} }

func (v vendor) apply(ctx context.Context, e Event, m Mend) (err error) {
	switch {
	case e.Order != nil:
		err = v.applyOrder(ctx, *e.Order, m)
	case e.Link != nil:
		_, err = v.licenses.LinkPayment(ctx, v.request(), e.Link.Intent, e.Link.Invoice)
	case e.Mark != nil:
		_, err = v.licenses.MarkPayment(ctx, v.request(), e.Mark.PaymentID, e.Mark.State)
	case e.Subscription != nil:
		err = v.applySubscription(ctx, e)
	}
	return err
}

func (v vendor) applyOrder(ctx context.Context, o Order, m Mend) error {
	// The link comes first, so that a refund that has already arrived holds from the start.
	if o.Intent != "" && o.Intent != o.PaymentID {
		if _, err := v.licenses.LinkPayment(ctx, v.request(), o.Intent, o.PaymentID); err != nil {
			return err
		}
	}
	// A repeat must not depend on the plans, which may have changed since the order first came.
	arrived, err := v.licenses.HasPayment(ctx, o.PaymentID)
	if err == nil && !arrived {
		err = v.pay(ctx, o, m)
	}
	if err != nil || o.Subscription == "" {
		return err
	}
	return v.passOnRenews(ctx, o.Subscription)
}

func (v vendor) pay(ctx context.Context, o Order, m Mend) (err error) {
	if o.Subscription == "" {
		if o, err = v.joinCheckout(ctx, o, m); err != nil {
			return err
		}
	}
	p := license.Payment{
		ID:        o.PaymentID,
		Reference: o.Reference,
		Plan:      cmp.Or(m.Plan, o.Plan),
		Email:     cmp.Or(m.Email, o.Email),
		Name:      o.Name,
		// An invoice on one of Stripe's test clocks is dated in the future.
		PaidAt:    new(slices.MinFunc([]time.Time{o.PaidAt, time.Now()}, time.Time.Compare)),
		PaidUntil: m.PaidUntil,
		Quantity:  cmp.Or(m.Quantity, new(max(o.Quantity, 1))),
		Renews:    new(o.Subscription != ""),
	}
	if o.Subscription != "" {
		p, err = v.withPeriod(ctx, p, o, m)
		if errors.Is(err, errOnlyAddOns) {
			return nil
		}
		if err != nil {
			return err
		}
	}
	if p.Plan == "" {
		return unusable("this one-off order names no plan in its metadata %s; choose its plan, or dismiss it", PlanKey)
	}
	if m.Email == "" && !o.HasEmail() {
		return unusable("the customer has no usable e-mail address at Stripe; apply the event with one")
	}
	_, err = v.licenses.Pay(ctx, v.request(), p)
	switch {
	case errors.Is(err, license.ErrPaymentDiffers):
		// Another event of the same order has just been applied.
		return nil
	case errors.Is(err, license.ErrUnknownPlan):
		return unusable("no plan has the code %q; create that plan, or choose another", p.Plan)
	}
	return err
}
