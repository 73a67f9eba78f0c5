package stripesim

import "time"

type chargeJSON struct {
	ID            string `json:"id"`
	Object        string `json:"object"`
	PaymentIntent string `json:"payment_intent"`
	Refunded      bool   `json:"refunded"`
}

type disputeJSON struct {
	ID            string `json:"id"`
	Object        string `json:"object"`
	Charge        string `json:"charge"`
	PaymentIntent string `json:"payment_intent"`
	Status        string `json:"status"`
}

// Refunded returns the charge.refunded of a full refund.
func (a Account) Refunded(paymentIntent string) Event { return a.refund(paymentIntent, true) }

// PartlyRefunded returns the charge.refunded of a partial refund.
func (a Account) PartlyRefunded(paymentIntent string) Event { return a.refund(paymentIntent, false) }

func (a Account) refund(paymentIntent string, full bool) Event {
	return newEvent(a, "charge.refunded", time.Now(), chargeJSON{
		ID: "ch_" + paymentIntent, Object: "charge", PaymentIntent: paymentIntent, Refunded: full,
	})
}

// Disputed returns charge.dispute.created for the statuses needs_response and warning_needs_response, and
// charge.dispute.closed for any other, such as won or lost.
func (a Account) Disputed(paymentIntent, status string) Event {
	kind := "charge.dispute.closed"
	if status == "needs_response" || status == "warning_needs_response" {
		kind = "charge.dispute.created"
	}
	return newEvent(a, kind, time.Now(), disputeJSON{
		ID: "du_" + paymentIntent, Object: "dispute", Charge: "ch_" + paymentIntent, PaymentIntent: paymentIntent, Status: status,
	})
}
