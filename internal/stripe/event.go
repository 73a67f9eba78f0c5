package stripe

import (
	"time"

	"keyward/internal/field"
	"keyward/internal/license"
)

// PlanKey is the key of the metadata in which a one-off Checkout or invoice names its plan.
const PlanKey = "keyward_plan"

// Event is the little that Keyward needs of a Stripe event, whichever API version shaped it. At most one of
// its last fields is set. The JSON names here and in the types below are a stored format.
type Event struct {
	ID   string `json:"id"`
	Type string `json:"type"`
	// ObjectID is the id of the invoice, Checkout or other object that the event is about.
	ObjectID string    `json:"object_id"`
	Livemode bool      `json:"livemode"`
	At       time.Time `json:"at"`

	Order        *Order        `json:"order,omitzero"`
	Link         *link         `json:"link,omitzero"`
	Mark         *mark         `json:"mark,omitzero"`
	Subscription *subscription `json:"subscription,omitzero"`
}

func (e Event) changesNothing() bool {
	return e.Order == nil && e.Link == nil && e.Mark == nil && e.Subscription == nil
}

// Reference returns the reference of the license that the event is about, or "" if the event does not say.
func (e Event) Reference() string {
	switch {
	case e.Order != nil:
		return e.Order.Reference
	case e.Subscription != nil:
		return e.ObjectID
	}
	return ""
}

// Order is a paid invoice or Checkout.
type Order struct {
	// PaymentID is the invoice's id if there is an invoice, so that a Checkout and its invoice are one payment.
	PaymentID string `json:"payment_id"`
	Reference string `json:"reference"`
	// Intent is the id under which refunds and disputes will come, if the event has it.
	Intent string    `json:"intent,omitzero"`
	PaidAt time.Time `json:"paid_at"`
	Email  string    `json:"email,omitzero"`
	Name   string    `json:"name,omitzero"`

	// Plan and Quantity are those of a one-off order. Plan is as the vendor wrote it.
	Plan     string `json:"plan,omitzero"`
	Quantity int    `json:"quantity,omitzero"`
	// AwaitsInvoice is set for a Checkout that makes an invoice.
	AwaitsInvoice bool `json:"awaits_invoice,omitzero"`

	// The remaining fields are those of a subscription's invoice.
	Subscription string `json:"subscription,omitzero"`
	Lines        []line `json:"lines,omitzero"`
	// Truncated is set if the invoice has more lines than its event.
	Truncated bool `json:"truncated,omitzero"`
}

// HasEmail reports whether the order has an address that a license can take.
func (o Order) HasEmail() bool {
	_, err := field.Email(o.Email)
	return err == nil
}

// line is a line of a subscription's invoice, or an item of the subscription.
type line struct {
	Price    string    `json:"price"`
	Quantity int       `json:"quantity"`
	Start    time.Time `json:"start"`
	End      time.Time `json:"end"`
	// Amount is nil if the event does not give it.
	Amount *int64 `json:"amount,omitzero"`
	// Free is set for a trial. A line that a coupon pays for still has its amount.
	Free bool `json:"free,omitzero"`
	// Proration is set for part of a period, after a change. A Credit gives back unused time.
	Proration bool `json:"proration,omitzero"`
	Credit    bool `json:"credit,omitzero"`
}

// link says which payment intent paid an invoice.
type link struct {
	Intent  string `json:"intent"`
	Invoice string `json:"invoice"`
}

// mark is a refund, or a step of a dispute.
type mark struct {
	PaymentID string               `json:"payment_id"`
	State     license.PaymentState `json:"state"`
}

// subscription is what a subscription is for, and whether it will bill again after its current period.
type subscription struct {
	Renews bool   `json:"renews"`
	Items  []line `json:"items"`
}
