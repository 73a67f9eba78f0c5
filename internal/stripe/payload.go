package stripe

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/license"
)

// This file and payload_invoice.go read Stripe's JSON. The API version 2025-03-31.basil moved several fields,
// so both of their places are read.

// readers has the types of event that Keyward uses.
var readers = map[string]func(body []byte, e *Event) error{
	"invoice.paid":                             read[invoiceJSON],
	"invoice_payment.paid":                     read[invoicePaymentJSON],
	"checkout.session.completed":               read[checkoutJSON],
	"checkout.session.async_payment_succeeded": read[checkoutJSON],
	"charge.refunded":                          read[chargeJSON],
	"charge.dispute.created":                   read[disputeJSON],
	"charge.dispute.updated":                   read[disputeJSON],
	"charge.dispute.closed":                    read[disputeJSON],
	"customer.subscription.created":            read[subscriptionJSON],
	"customer.subscription.updated":            read[subscriptionJSON],
	"customer.subscription.deleted":            read[subscriptionJSON],
}

// EventTypes returns the types of event that a vendor selects for the endpoint.
func EventTypes() []string { return slices.Sorted(maps.Keys(readers)) }

type eventJSON[Object any] struct {
	ID       id       `json:"id"`
	Object   string   `json:"object"`
	Type     string   `json:"type"`
	Livemode bool     `json:"livemode"`
	Created  unixTime `json:"created"`
	Data     struct {
		Object Object `json:"object"`
	} `json:"data"`
}

// object is what an event is about. It fills in what that means to Keyward, if anything.
type object interface{ describe(e *Event) }

// readEvent returns an event that changes nothing for a type that Keyward does not use.
func readEvent(body []byte) (Event, error) {
	var sent eventJSON[struct{}]
	err := json.Unmarshal(body, &sent)
	if sent.Object == "v2.core.event" {
		return Event{}, fault.New(fault.MalformedRequest, "this is a thin event; give the endpoint the payload style Snapshot")
	}
	if err != nil {
		return Event{}, unreadable(err)
	}
	if sent.ID == "" || sent.Type == "" {
		return Event{}, fault.New(fault.MalformedRequest, "the body is not a Stripe event, which has an id and a type")
	}
	e := Event{ID: string(sent.ID), Type: sent.Type, Livemode: sent.Livemode, At: cmp.Or(sent.Created.Time, time.Now())}
	reader, used := readers[e.Type]
	if !used {
		return e, nil
	}
	if err := reader(body, &e); err != nil {
		return Event{}, unreadable(err)
	}
	if e.ObjectID == "" && !e.changesNothing() {
		return Event{}, fault.New(fault.MalformedRequest, "the event has no data.object.id")
	}
	return e, nil
}

func read[Object object](body []byte, e *Event) error {
	var sent eventJSON[Object]
	if err := json.Unmarshal(body, &sent); err != nil {
		return err
	}
	sent.Data.Object.describe(e)
	return nil
}

// unreadable names the field at fault, and repeats no value.
func unreadable(err error) error {
	if bad, ok := errors.AsType[*json.SemanticError](err); ok && bad.JSONPointer != "" {
		return fault.New(fault.MalformedRequest, "the event's %.100s has a form that Keyward does not know", bad.JSONPointer)
	}
	return fault.New(fault.MalformedRequest, "the body is not a JSON object")
}

// id is the id of one of Stripe's objects. It is safe to store.
type id string

func (i *id) UnmarshalText(text []byte) error {
	*i = id(text)
	if len(text) > field.MaxName || !field.Visible(string(text)) {
		return errors.New("not an id")
	}
	return nil
}

// unixTime is zero for null and for 0.
type unixTime struct{ Time time.Time }

func (t *unixTime) UnmarshalJSON(text []byte) error {
	const startOfYear10000 = 253402300800
	var seconds int64
	if err := json.Unmarshal(text, &seconds); err != nil || seconds == 0 {
		return err
	}
	if seconds < 0 || seconds >= startOfYear10000 {
		return errors.New("not a time")
	}
	t.Time = time.Unix(seconds, 0).UTC()
	return nil
}

// text is what a person typed, made into one line of a name's length. A paid order must not be refused for the
// way in which its customer wrote a name.
type text string

func (t *text) UnmarshalText(typed []byte) error {
	words := strings.FieldsFunc(string(typed), func(r rune) bool { return r <= ' ' || ('\x7f' <= r && r <= '\u009f') })
	letters := []rune(strings.Join(words, " "))
	*t = text(field.Trim(string(letters[:min(len(letters), field.MaxName)])))
	return nil
}

type metadataJSON struct {
	Plan text `json:"keyward_plan,case:ignore"`
}

type priceJSON struct {
	ID text `json:"id"`
}

type checkoutJSON struct {
	ID              id           `json:"id"`
	Mode            string       `json:"mode"`
	PaymentStatus   string       `json:"payment_status"`
	PaymentIntent   id           `json:"payment_intent"`
	Invoice         id           `json:"invoice"`
	Metadata        metadataJSON `json:"metadata"`
	CustomerEmail   text         `json:"customer_email"`
	CustomerDetails struct {
		Email text `json:"email"`
		Name  text `json:"name"`
	} `json:"customer_details"`
}

// describe leaves a subscription's Checkout to its invoice, and a delayed payment to its later event.
func (c checkoutJSON) describe(e *Event) {
	e.ObjectID = string(c.ID)
	if c.Mode != "payment" || (c.PaymentStatus != "paid" && c.PaymentStatus != "no_payment_required") {
		return
	}
	e.Order = &Order{
		PaymentID: string(cmp.Or(c.Invoice, c.PaymentIntent, c.ID)),
		Reference: string(cmp.Or(c.Invoice, c.ID)),
		Intent:    string(c.PaymentIntent),
		PaidAt:    e.At,
		Email:     string(cmp.Or(c.CustomerDetails.Email, c.CustomerEmail)),
		Name:      string(c.CustomerDetails.Name),
		Plan:      string(c.Metadata.Plan),

		AwaitsInvoice: c.Invoice != "",
	}
}

type chargeJSON struct {
	ID            id   `json:"id"`
	PaymentIntent id   `json:"payment_intent"`
	Refunded      bool `json:"refunded"`
	// Invoice was removed in basil.
	Invoice id `json:"invoice"`
}

// describe ignores a partial refund, in which Refunded is false.
func (c chargeJSON) describe(e *Event) {
	e.ObjectID = string(c.ID)
	if c.Refunded {
		e.Mark = &mark{PaymentID: string(cmp.Or(c.Invoice, c.PaymentIntent, c.ID)), State: license.PaymentRefunded}
	}
}

type disputeJSON struct {
	ID            id     `json:"id"`
	Charge        id     `json:"charge"`
	PaymentIntent id     `json:"payment_intent"`
	Status        string `json:"status"`
}

func (d disputeJSON) describe(e *Event) {
	e.ObjectID = string(d.ID)
	state := license.PaymentDisputed
	switch d.Status {
	case "warning_needs_response", "warning_under_review", "warning_closed", "prevented":
		// These take no money, and a real dispute may still follow.
		return
	case "won":
		state = license.PaymentDisputeWon
	case "lost":
		state = license.PaymentRefunded
	}
	e.Mark = &mark{PaymentID: string(cmp.Or(d.PaymentIntent, d.Charge)), State: state}
}

type subscriptionJSON struct {
	ID                id       `json:"id"`
	Status            string   `json:"status"`
	CancelAtPeriodEnd bool     `json:"cancel_at_period_end"`
	CancelAt          unixTime `json:"cancel_at"`
	Items             struct {
		Data []struct {
			Price    priceJSON `json:"price"`
			Quantity int       `json:"quantity"`
			currentPeriodJSON
		} `json:"data"`
	} `json:"items"`
	currentPeriodJSON
}

// currentPeriodJSON moved from the subscription to its items in basil.
type currentPeriodJSON struct {
	Start unixTime `json:"current_period_start"`
	End   unixTime `json:"current_period_end"`
}

func (s subscriptionJSON) describe(e *Event) {
	e.ObjectID = string(s.ID)
	e.Subscription = &subscription{}
	end := s.End.Time
	for _, item := range s.Items.Data {
		period := cmp.Or(item.currentPeriodJSON, s.currentPeriodJSON)
		end = period.End.Time
		e.Subscription.Items = append(e.Subscription.Items, line{
			Price: string(item.Price.ID), Quantity: item.Quantity, Start: period.Start.Time, End: end, Free: s.Status == "trialing",
		})
	}
	ending := s.CancelAtPeriodEnd || (!s.CancelAt.Time.IsZero() && !s.CancelAt.Time.After(end))
	stopped := e.Type == "customer.subscription.deleted" || slices.Contains([]string{"canceled", "incomplete_expired", "unpaid", "paused"}, s.Status)
	e.Subscription.Renews = !ending && !stopped
}
