package stripesim

import (
	"cmp"
	"time"
)

// maxLines is how many of an invoice's lines an event carries.
const maxLines = 10

// Invoice is an invoice that has been paid.
type Invoice struct {
	ID string
	// Subscription is empty for a one-off invoice, which may name a Plan in its metadata.
	Subscription, Plan string
	// PaymentIntent is empty if nothing was charged.
	PaymentIntent string
	Email, Name   string
	// Created is now by default.
	Created time.Time
	Lines   []Line
}

// Line is a line of an invoice.
type Line struct {
	Price string
	// Quantity is 1 by default.
	Quantity int
	// Amount is in cents. It is zero in a trial, and negative in a credit for unused time.
	Amount int
	// Start is now by default.
	Start, End time.Time
	Proration  bool
}

type invoiceJSON struct {
	ID            string             `json:"id"`
	Object        string             `json:"object"`
	Status        string             `json:"status"`
	Created       int64              `json:"created"`
	CustomerEmail *string            `json:"customer_email"`
	CustomerName  *string            `json:"customer_name"`
	Metadata      metadataJSON       `json:"metadata"`
	Lines         listJSON[lineJSON] `json:"lines"`
	Parent        struct {
		SubscriptionDetails struct {
			Subscription string `json:"subscription"`
		} `json:"subscription_details"`
	} `json:"parent,omitzero"`

	// These were removed in basil.
	Subscription  string `json:"subscription,omitzero"`
	PaymentIntent string `json:"payment_intent,omitzero"`
}

type lineJSON struct {
	Amount   int `json:"amount"`
	Quantity int `json:"quantity"`
	Period   struct {
		Start int64 `json:"start"`
		End   int64 `json:"end"`
	} `json:"period"`
	Parent struct {
		Type                    string         `json:"type"`
		SubscriptionItemDetails *prorationJSON `json:"subscription_item_details"`
		InvoiceItemDetails      *prorationJSON `json:"invoice_item_details"`
	} `json:"parent,omitzero"`
	Pricing struct {
		PriceDetails struct {
			Price string `json:"price"`
		} `json:"price_details"`
	} `json:"pricing,omitzero"`

	// These were removed in basil.
	Type      string    `json:"type,omitzero"`
	Price     priceJSON `json:"price,omitzero"`
	Proration *bool     `json:"proration,omitzero"`
}

type prorationJSON struct {
	Proration bool `json:"proration"`
}

type invoicePaymentJSON struct {
	ID      string `json:"id"`
	Object  string `json:"object"`
	Invoice string `json:"invoice"`
	Payment struct {
		Type          string `json:"type"`
		PaymentIntent string `json:"payment_intent"`
	} `json:"payment"`
}

// InvoicePaid returns invoice.paid and, since basil, the invoice_payment.paid that names its payment intent.
func (a Account) InvoicePaid(in Invoice) []Event {
	object := invoiceJSON{
		ID: in.ID, Object: "invoice", Status: "paid", Created: unixOrNow(in.Created),
		CustomerEmail: orNull(in.Email), CustomerName: orNull(in.Name), Metadata: metadataJSON{Plan: in.Plan},
	}
	object.Lines.HasMore = len(in.Lines) > maxLines
	for _, l := range in.Lines[:min(len(in.Lines), maxLines)] {
		object.Lines.Data = append(object.Lines.Data, a.line(l, in.Subscription != ""))
	}
	if a.BeforeBasil {
		object.Subscription = in.Subscription
		object.PaymentIntent = in.PaymentIntent
	} else {
		object.Parent.SubscriptionDetails.Subscription = in.Subscription
	}
	events := []Event{newEvent(a, "invoice.paid", in.Created, object)}
	if a.BeforeBasil || in.PaymentIntent == "" {
		return events
	}
	payment := invoicePaymentJSON{ID: "inpay_" + in.ID, Object: "invoice_payment", Invoice: in.ID}
	payment.Payment.Type = "payment_intent"
	payment.Payment.PaymentIntent = in.PaymentIntent
	return append(events, newEvent(a, "invoice_payment.paid", in.Created, payment))
}

func (a Account) line(l Line, ofSubscription bool) lineJSON {
	line := lineJSON{Amount: l.Amount, Quantity: cmp.Or(l.Quantity, 1)}
	line.Period.Start = unixOrNow(l.Start)
	line.Period.End = unixOrNow(l.End)
	if a.BeforeBasil {
		line.Price.ID = l.Price
		line.Proration = &l.Proration
		line.Type = "invoiceitem"
		if ofSubscription && !l.Proration {
			line.Type = "subscription"
		}
		return line
	}
	line.Pricing.PriceDetails.Price = l.Price
	if ofSubscription {
		line.Parent.Type = "subscription_item_details"
		line.Parent.SubscriptionItemDetails = &prorationJSON{Proration: l.Proration}
	} else {
		line.Parent.Type = "invoice_item_details"
		line.Parent.InvoiceItemDetails = &prorationJSON{Proration: l.Proration}
	}
	return line
}
