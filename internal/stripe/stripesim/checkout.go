package stripesim

import "time"

// Checkout is a one-off purchase through Checkout or a Payment Link.
type Checkout struct {
	ID, PaymentIntent string
	// Plan is the value of the metadata key keyward_plan.
	Plan        string
	Email, Name string
	// Invoice is set if the Checkout also makes an invoice.
	Invoice string
	// Delayed is set for a payment method that takes days, such as a bank debit.
	Delayed bool
}

type checkoutJSON struct {
	ID              string       `json:"id"`
	Object          string       `json:"object"`
	Mode            string       `json:"mode"`
	PaymentStatus   string       `json:"payment_status"`
	PaymentIntent   *string      `json:"payment_intent"`
	Invoice         *string      `json:"invoice"`
	Metadata        metadataJSON `json:"metadata"`
	CustomerDetails struct {
		Email *string `json:"email"`
		Name  *string `json:"name"`
	} `json:"customer_details"`
}

// CheckoutCompleted returns checkout.session.completed, which is still unpaid if the Checkout is Delayed.
func (a Account) CheckoutCompleted(c Checkout) Event {
	object := c.paid()
	if c.Delayed {
		object.PaymentStatus = "unpaid"
	}
	return newEvent(a, "checkout.session.completed", time.Now(), object)
}

// DelayedPaymentSucceeded returns checkout.session.async_payment_succeeded.
func (a Account) DelayedPaymentSucceeded(c Checkout) Event {
	return newEvent(a, "checkout.session.async_payment_succeeded", time.Now(), c.paid())
}

func (c Checkout) paid() checkoutJSON {
	object := checkoutJSON{
		ID: c.ID, Object: "checkout.session", Mode: "payment", PaymentStatus: "paid",
		PaymentIntent: orNull(c.PaymentIntent), Invoice: orNull(c.Invoice), Metadata: metadataJSON{Plan: c.Plan},
	}
	object.CustomerDetails.Email = orNull(c.Email)
	object.CustomerDetails.Name = orNull(c.Name)
	return object
}
