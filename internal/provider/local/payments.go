package local

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/event"
	"keyward/internal/idempotency"
	"keyward/internal/idempotency/keystore"
	"keyward/internal/license"
	"keyward/internal/mail"
)

// cashier is one transaction on a consumer's payments. It holds keysLock, so those transactions run one after
// another, and a payment sees every license that an import has brought.
type cashier struct {
	Provider
	tx  pgx.Tx
	now time.Time
}

// withCashier runs a write to the consumer's payments.
func (p Provider) withCashier(ctx context.Context, req idempotency.Request,
	write func(cashier) (license.PaymentReceipt, error),
) (license.PaymentReceipt, error) {
	return keystore.Atomically(ctx, p.db, req, func(tx pgx.Tx) (license.PaymentReceipt, error) {
		now, err := p.lockKeys(ctx, tx)
		if err != nil {
			return license.PaymentReceipt{}, err
		}
		return write(cashier{Provider: p, tx: tx, now: now})
	})
}

// Pay implements license.Cashier.
func (p Provider) Pay(ctx context.Context, req idempotency.Request, payment license.Payment) (license.PaymentReceipt, error) {
	return p.withCashier(ctx, req, func(c cashier) (license.PaymentReceipt, error) {
		known, err := c.claim(ctx, payment.ID)
		if err != nil {
			return license.PaymentReceipt{}, err
		}
		plan, err := c.planOrNil(ctx, payment.Plan)
		switch {
		case err != nil:
			return license.PaymentReceipt{}, err
		case known.ReceivedAt != nil:
			return c.repeat(ctx, payment, known, plan)
		case plan == nil:
			return license.PaymentReceipt{}, license.ErrUnknownPlan
		}
		received := payment.Receive(known.PaymentRecord, *plan, c.now)
		licenseID, err := c.licenseFor(ctx, payment.Reference)
		if err != nil {
			return license.PaymentReceipt{}, err
		}
		if licenseID == "" {
			return c.issue(ctx, received, plan)
		}
		return c.extend(ctx, received, licenseID)
	})
}

// repeat answers a payment that has arrived before, and changes nothing, unless it says that the subscription
// no longer renews. The plan may be nil.
func (c cashier) repeat(ctx context.Context, payment license.Payment, known storedPayment, plan *license.Plan) (license.PaymentReceipt, error) {
	planID := ""
	if plan != nil {
		planID = plan.ID
	}
	if !payment.Repeats(known.PaymentRecord, planID) {
		return license.PaymentReceipt{}, license.ErrPaymentDiffers
	}
	if known.Renews && !*payment.Renews {
		known.Renews = false
		if err := c.cancel(ctx, known); err != nil {
			return license.PaymentReceipt{}, err
		}
	}
	return c.receipt(ctx, known)
}

// receipt returns a payment with its license as it is now.
func (c cashier) receipt(ctx context.Context, known storedPayment) (license.PaymentReceipt, error) {
	receipt := license.PaymentReceipt{Payment: known.PaymentRecord}
	if known.licenseID == "" {
		return receipt, nil
	}
	l, err := c.lock(ctx, c.tx, idempotency.Request{}, known.licenseID)
	receipt.License = &l.License
	return receipt, err
}

// issue makes the license of a reference that has none.
func (c cashier) issue(ctx context.Context, received license.PaymentRecord, plan *license.Plan) (license.PaymentReceipt, error) {
	l, err := insert(ctx, c.tx, c.consumerID, received.Issue(plan, c.now))
	if err != nil {
		return license.PaymentReceipt{}, err
	}
	if err := c.storeArrival(ctx, received, l); err != nil {
		return license.PaymentReceipt{}, err
	}
	if received.State.Stands() {
		err = mail.QueueKey(ctx, c.tx, c.consumerID, l.ID)
	}
	return license.PaymentReceipt{Payment: received, License: &l, New: true}, err
}

// extend adds a payment to a license that exists.
func (c cashier) extend(ctx context.Context, received license.PaymentRecord, licenseID string) (license.PaymentReceipt, error) {
	old, ledger, err := c.lockWithLedger(ctx, licenseID)
	if err != nil {
		return license.PaymentReceipt{}, err
	}
	if len(ledger) >= license.MaxPayments {
		return license.PaymentReceipt{}, license.ErrTooManyPayments
	}
	settlement := ledger.Add(received, old.License, c.now)
	if err := c.storeArrival(ctx, settlement.Payment, old.License); err != nil {
		return license.PaymentReceipt{}, err
	}
	l, err := c.settle(ctx, old, settlement)
	return license.PaymentReceipt{Payment: settlement.Payment, License: &l, New: true}, err
}

// MarkPayment implements license.Cashier.
func (p Provider) MarkPayment(ctx context.Context, req idempotency.Request, id string, state license.PaymentState) (license.PaymentReceipt, error) {
	return p.withCashier(ctx, req, func(c cashier) (license.PaymentReceipt, error) {
		return c.markWithOtherName(ctx, id, state)
	})
}

// markWithOtherName is mark for an id that may be another name for a payment.
func (c cashier) markWithOtherName(ctx context.Context, id string, state license.PaymentState) (license.PaymentReceipt, error) {
	receipt, err := c.mark(ctx, id, state)
	if err != nil || receipt.Payment.SameAs == "" {
		return receipt, err
	}
	named, err := c.mark(ctx, receipt.Payment.SameAs, state)
	if receipt.Payment.ReceivedAt != nil {
		return receipt, err
	}
	return named, err
}

// LinkPayment implements license.Cashier.
func (p Provider) LinkPayment(ctx context.Context, req idempotency.Request, otherID, id string) (license.PaymentReceipt, error) {
	return p.withCashier(ctx, req, func(c cashier) (license.PaymentReceipt, error) {
		var state license.PaymentState
		err := c.tx.QueryRow(ctx, `INSERT INTO payments (consumer_id, id, same_as) VALUES ($1, $2, $3)
			ON CONFLICT (consumer_id, id) DO UPDATE SET same_as = $3 RETURNING state`, c.consumerID, otherID, id).Scan(&state)
		if err != nil {
			return license.PaymentReceipt{}, err
		}
		return c.mark(ctx, id, state)
	})
}

// mark moves one payment on to a state, unless it is there or past it.
func (c cashier) mark(ctx context.Context, id string, state license.PaymentState) (license.PaymentReceipt, error) {
	known, err := c.claim(ctx, id)
	if err != nil {
		return license.PaymentReceipt{}, err
	}
	if !state.After(known.State) {
		return c.receipt(ctx, known)
	}
	marked := known.PaymentRecord
	marked.State = state
	if known.licenseID == "" {
		return license.PaymentReceipt{Payment: marked}, c.storeState(ctx, marked)
	}
	old, ledger, err := c.lockWithLedger(ctx, known.licenseID)
	if err != nil {
		return license.PaymentReceipt{}, err
	}
	if err := c.storeState(ctx, marked); err != nil {
		return license.PaymentReceipt{}, err
	}
	if err := c.recordPayment(ctx, old.License, marked, state); err != nil {
		return license.PaymentReceipt{}, err
	}
	l, err := c.settle(ctx, old, ledger.Replace(marked))
	return license.PaymentReceipt{Payment: marked, License: &l}, err
}

// settle changes a license as its payments have changed, and records the event that the same change by hand
// would have.
func (c cashier) settle(ctx context.Context, old locked, s license.Settlement) (license.License, error) {
	plan, err := c.planOrNil(ctx, s.NewPlan())
	if err != nil {
		return license.License{}, err
	}
	l := s.Apply(old.License, plan, c.now)
	changed := l.Changes(old.License)
	if len(changed) == 0 {
		// Only a period that waits for the first activation may have changed, or whether the license renews.
		return save(ctx, c.tx, c.consumerID, l)
	}
	e := event.Event{Details: event.Details{PaymentID: s.Payment.ID, Difference: event.Compare(old.Audited(), l.Audited())}}
	switch {
	case l.Terms.Unpaid && !old.Terms.Unpaid:
		e.Type = event.LicenseSuspended
	case old.Terms.Unpaid && !l.Terms.Unpaid:
		e.Type = event.LicenseReinstated
	case l.Terms.Outlasts(old.Terms):
		e.Type = event.LicenseRenewed
	default:
		e.Type = event.LicenseUpdated
		e.Details.Changed = changed
	}
	l, err = c.saveChange(ctx, c.tx, old, l, e)
	if err == nil && s.IsFirstPaid() && l.Terms.Status != license.Suspended {
		err = mail.QueueKey(ctx, c.tx, c.consumerID, l.ID)
	}
	return l, err
}

// planOrNil returns the plan with the given id or code, or nil if there is none.
func (c cashier) planOrNil(ctx context.Context, ref string) (*license.Plan, error) {
	if ref == "" {
		return nil, nil
	}
	plan, err := scanPlan(c.tx.QueryRow(ctx, `SELECT terms FROM plans WHERE`+namedPlan(ref)+`FOR KEY SHARE`, c.consumerID, ref))
	if errors.Is(err, license.ErrNoSuchPlan) {
		return nil, nil
	}
	return &plan, err
}

var paymentEvents = map[license.PaymentState]event.Type{
	license.PaymentPaid:       event.PaymentReceived,
	license.PaymentDisputed:   event.PaymentDisputed,
	license.PaymentDisputeWon: event.PaymentDisputeWon,
	license.PaymentRefunded:   event.PaymentRefunded,
}

// recordPayment adds the event of a payment's state to its license's history.
func (c cashier) recordPayment(ctx context.Context, l license.License, r license.PaymentRecord, state license.PaymentState) error {
	e := about(c.consumerID, l, event.Event{Type: paymentEvents[state]})
	e.Details.PaymentID = r.ID
	e.Details.Reference = r.Reference
	e.Details.Plan = r.Purchase.PlanCode
	e.Details.PaidUntil = r.Purchase.PaidUntil
	return event.Record(ctx, c.tx, e)
}
