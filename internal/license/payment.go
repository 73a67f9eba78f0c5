package license

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/field/cursor"
	"keyward/internal/idempotency"
)

const (
	// MaxPayments is the most payments that one license may have. It allows for ten years of daily payments.
	MaxPayments = 4000
	maxQuantity = 1_000_000
)

var (
	// ErrPaymentDiffers refuses a payment whose id is known, but which is not a repeat.
	ErrPaymentDiffers = fault.Invalid("id", "belongs to a payment with another reference, plan, paid_until or quantity")
	// ErrSharedReference refuses a payment that could be for any of several licenses.
	ErrSharedReference = fault.Invalid("reference", "is on several licenses; change it on all but the one that the payment is for")
	// ErrTooManyPayments refuses a payment past MaxPayments.
	ErrTooManyPayments = fault.Invalid("reference", fmt.Sprintf("already has %d payments, which is the most that a license may have", MaxPayments))
)

// Payment is money that a payment service has taken. The JSON names are those of the API, and go into
// stored fingerprints.
type Payment struct {
	ID string `json:"id"`
	// Reference names the subscription or the order, and so the license.
	Reference string `json:"reference"`
	// Plan is an id or a code.
	Plan  string `json:"plan"`
	Email string `json:"email"`
	Name  string `json:"name,omitzero"`
	// PaidUntil is nil for a payment that buys one term of its plan.
	PaidUntil *time.Time `json:"paid_until,omitzero"`
	// PaidAt orders the payments that pay until the same date, and starts a term that has no PaidUntil.
	PaidAt   *time.Time `json:"paid_at,omitzero"`
	Quantity *int       `json:"quantity,omitzero"`
	// Trial says that nothing was paid. The license then expires at PaidUntil, even on a plan without a duration.
	Trial bool `json:"trial,omitzero"`
	// ReplacesEarlier says that the unused time of the payments before PaidAt was credited, as in a change
	// from yearly to monthly billing. Those payments do not count while this one stands.
	ReplacesEarlier bool `json:"replaces_earlier,omitzero"`
	// FromCredit says that only the unused time of earlier payments paid for it, as in a downgrade. It counts
	// only while one of those does.
	FromCredit bool `json:"from_credit,omitzero"`
	// Renews says whether a subscription will pay again. By default, a payment with PaidUntil renews.
	Renews *bool `json:"renews,omitzero"`
}

func (p Payment) check(faults fault.Fields) Payment {
	p.ID = required(field.Name, "id", p.ID, faults)
	p.Reference = required(field.Name, "reference", p.Reference, faults)
	p.Plan = required(field.Name, "plan", p.Plan, faults)
	p.Email = required(field.Email, "email", p.Email, faults)
	p.Name = optional(field.Name, "name", p.Name, faults)
	p.Quantity = cmp.Or(p.Quantity, new(1))
	p.Renews = cmp.Or(p.Renews, new(p.PaidUntil != nil))
	faults.AddIf(*p.Quantity < 1 || *p.Quantity > maxQuantity, "quantity", fmt.Sprintf("must be from 1 to %d", maxQuantity))
	faults.AddIf(p.Trial && p.PaidUntil == nil, "paid_until", "is required for a trial")
	faults.AddIf(p.ReplacesEarlier && p.PaidAt == nil, "paid_at", "is required with replaces_earlier")
	faults.AddIf(p.FromCredit && p.PaidAt == nil, "paid_at", "is required with from_credit")
	// The day allows for another server's clock.
	faults.AddIf(p.PaidAt != nil && time.Until(*p.PaidAt) > day, "paid_at", "must not be in the future")
	return p
}

// required parses a field that must be given.
func required(parse func(string) (string, error), name, typed string, faults fault.Fields) string {
	faults.AddIf(field.Trim(typed) == "", name, "is required")
	return optional(parse, name, typed, faults)
}

// PaymentState says whether the vendor still has a payment's money. A payment only moves forward through
// the states, so the order in which they are reported does not matter.
type PaymentState string

// The states, in their order. A dispute that was lost is a refund.
const (
	PaymentPaid       PaymentState = "paid"
	PaymentDisputed   PaymentState = "disputed"
	PaymentDisputeWon PaymentState = "dispute_won"
	PaymentRefunded   PaymentState = "refunded"
)

var paymentStates = []PaymentState{PaymentPaid, PaymentDisputed, PaymentDisputeWon, PaymentRefunded}

// After reports whether s comes later than other.
func (s PaymentState) After(other PaymentState) bool {
	return slices.Index(paymentStates, s) > slices.Index(paymentStates, other)
}

// Stands reports whether a payment in this state counts.
func (s PaymentState) Stands() bool { return s == PaymentPaid || s == PaymentDisputeWon }

// PaymentReceipt is the result of a write to a payment. The JSON names are a stored format.
type PaymentReceipt struct {
	Payment PaymentRecord `json:"payment"`
	// License is nil if the payment has not arrived, or if its license was deleted.
	License *License `json:"license,omitzero"`
	// New is set if this write is the one that brought the payment.
	New bool `json:"new,omitzero"`
}

// PaymentOutcome is a PaymentReceipt, and whether it was replayed.
type PaymentOutcome = idempotency.Outcome[PaymentReceipt]

// Cashier keeps the payments of one consumer, and keeps each license in step with its Ledger. All of its
// writes are safe to repeat.
type Cashier interface {
	Pay(ctx context.Context, req idempotency.Request, p Payment) (PaymentReceipt, error)
	MarkPayment(ctx context.Context, req idempotency.Request, id string, state PaymentState) (PaymentReceipt, error)
	LinkPayment(ctx context.Context, req idempotency.Request, otherID, id string) (PaymentReceipt, error)
	SetRenews(ctx context.Context, req idempotency.Request, reference string, renews bool) (Receipt, error)
	HasPayment(ctx context.Context, id string) (bool, error)
	// Payments returns a license's payments, newest first.
	Payments(ctx context.Context, ref string, after cursor.Cursor, limit int) (cursor.Page[PaymentRecord], error)
}

// Pay issues the license of the payment's reference, or extends it.
func (s Service) Pay(ctx context.Context, req idempotency.Request, p Payment) (PaymentOutcome, error) {
	faults := fault.Fields{}
	p = p.check(faults)
	return asAuthority(ctx, s, req, write("pay", "", p), faults, func(a Authority, req idempotency.Request) (PaymentReceipt, error) {
		return a.Pay(ctx, req, p)
	})
}

// MarkPayment moves a payment on to a state, such as PaymentRefunded. The payment need not have arrived.
func (s Service) MarkPayment(ctx context.Context, req idempotency.Request, id string, state PaymentState) (PaymentOutcome, error) {
	faults := fault.Fields{}
	id = required(field.Name, "id", id, faults)
	return asAuthority(ctx, s, req, write("mark payment", id, state), faults, func(a Authority, req idempotency.Request) (PaymentReceipt, error) {
		return a.MarkPayment(ctx, req, id, state)
	})
}

// LinkPayment makes otherID another name for the payment id, for a service that reports a refund under
// another id than the payment's. A state that otherID already has is passed on.
func (s Service) LinkPayment(ctx context.Context, req idempotency.Request, otherID, id string) (PaymentOutcome, error) {
	faults := fault.Fields{}
	id = required(field.Name, "id", id, faults)
	otherID = required(field.Name, "other_id", otherID, faults)
	return asAuthority(ctx, s, req, write("link payment", id, otherID), faults, func(a Authority, req idempotency.Request) (PaymentReceipt, error) {
		return a.LinkPayment(ctx, req, otherID, id)
	})
}

// SetRenews says whether the subscription with this reference will pay again, which decides whether its
// customer is reminded of the expiry. It does nothing while no license has the reference.
func (s Service) SetRenews(ctx context.Context, req idempotency.Request, reference string, renews bool) (Outcome, error) {
	faults := fault.Fields{}
	reference = required(field.Name, "reference", reference, faults)
	return asAuthority(ctx, s, req, write("set renews", reference, renews), faults, func(a Authority, req idempotency.Request) (Receipt, error) {
		return a.SetRenews(ctx, req, reference, renews)
	})
}

// Payments returns a page of a license's payments, newest first.
func (s Service) Payments(ctx context.Context, ref string, after cursor.Cursor, limit int) (cursor.Page[PaymentRecord], error) {
	a, err := s.authority()
	if err != nil {
		return cursor.Page[PaymentRecord]{}, err
	}
	return a.Payments(ctx, ref, after, limit)
}
