package stripe

import (
	"cmp"
	"slices"
)

type invoiceJSON struct {
	ID            id           `json:"id"`
	Created       unixTime     `json:"created"`
	CustomerEmail text         `json:"customer_email"`
	CustomerName  text         `json:"customer_name"`
	Metadata      metadataJSON `json:"metadata"`
	Lines         struct {
		Data    []lineJSON `json:"data"`
		HasMore bool       `json:"has_more"`
	} `json:"lines"`
	Parent struct {
		SubscriptionDetails struct {
			Subscription id `json:"subscription"`
		} `json:"subscription_details"`
	} `json:"parent"`

	// These were removed in basil.
	Subscription  id `json:"subscription"`
	PaymentIntent id `json:"payment_intent"`
	Charge        id `json:"charge"`
}

func (in invoiceJSON) describe(e *Event) {
	e.ObjectID = string(in.ID)
	order := &Order{
		PaymentID:    string(in.ID),
		Intent:       string(cmp.Or(in.PaymentIntent, in.Charge)),
		PaidAt:       e.At,
		Email:        string(in.CustomerEmail),
		Name:         string(in.CustomerName),
		Subscription: string(cmp.Or(in.Parent.SubscriptionDetails.Subscription, in.Subscription)),
	}
	order.Reference = cmp.Or(order.Subscription, order.PaymentID)
	if order.Subscription == "" {
		order.Plan = string(in.Metadata.Plan)
		if len(in.Lines.Data) == 1 {
			order.Quantity = in.Lines.Data[0].Quantity
		}
		e.Order = order
		return
	}
	// A subscription's invoices count in the order in which they were made, however late one is paid.
	order.PaidAt = cmp.Or(in.Created.Time, e.At)
	order.Truncated = in.Lines.HasMore
	for _, l := range in.Lines.Data {
		if !l.isOneOff() {
			order.Lines = append(order.Lines, l.line())
		}
	}
	// An invoice with nothing but fees and credits buys no time.
	if order.Truncated || len(in.Lines.Data) == 0 || slices.ContainsFunc(order.Lines, func(l line) bool { return !l.Credit }) {
		e.Order = order
	}
}

type lineJSON struct {
	Amount   *int64 `json:"amount"`
	Quantity int    `json:"quantity"`
	Period   struct {
		Start unixTime `json:"start"`
		End   unixTime `json:"end"`
	} `json:"period"`
	Parent struct {
		Type                    string        `json:"type"`
		SubscriptionItemDetails prorationJSON `json:"subscription_item_details"`
		InvoiceItemDetails      prorationJSON `json:"invoice_item_details"`
	} `json:"parent"`
	Pricing struct {
		PriceDetails struct {
			Price text `json:"price"`
		} `json:"price_details"`
	} `json:"pricing"`

	// These were removed in basil. Plan is what a price was called before 2020.
	Type  string    `json:"type"`
	Price priceJSON `json:"price"`
	Plan  priceJSON `json:"plan"`
	prorationJSON
}

type prorationJSON struct {
	Proration        bool `json:"proration"`
	ProrationDetails struct {
		// CreditedItems is set in a credit, even in one for a free price.
		CreditedItems *struct{} `json:"credited_items"`
	} `json:"proration_details"`
}

func (l lineJSON) proration() prorationJSON {
	return cmp.Or(l.Parent.SubscriptionItemDetails, l.Parent.InvoiceItemDetails, l.prorationJSON)
}

// isOneOff reports whether the line is an extra, such as a setup fee.
func (l lineJSON) isOneOff() bool {
	return (l.Type == "invoiceitem" || l.Parent.Type == "invoice_item_details") && !l.proration().Proration
}

func (l lineJSON) line() line {
	p := l.proration()
	return line{
		Price:     string(cmp.Or(l.Pricing.PriceDetails.Price, l.Price.ID, l.Plan.ID)),
		Quantity:  l.Quantity,
		Start:     l.Period.Start.Time,
		End:       l.Period.End.Time,
		Amount:    l.Amount,
		Free:      l.Amount != nil && *l.Amount == 0,
		Proration: p.Proration,
		Credit:    (l.Amount != nil && *l.Amount < 0) || p.ProrationDetails.CreditedItems != nil,
	}
}

type invoicePaymentJSON struct {
	ID      id `json:"id"`
	Invoice id `json:"invoice"`
	Payment struct {
		PaymentIntent id `json:"payment_intent"`
		Charge        id `json:"charge"`
	} `json:"payment"`
}

func (p invoicePaymentJSON) describe(e *Event) {
	e.ObjectID = string(p.ID)
	if intent := cmp.Or(p.Payment.PaymentIntent, p.Payment.Charge); intent != "" {
		e.Link = &link{Intent: string(intent), Invoice: string(p.Invoice)}
	}
}
