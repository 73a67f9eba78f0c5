package stripesim

import (
	"cmp"
	"time"
)

// Subscription is an active subscription.
type Subscription struct {
	ID, Price string
	// AddOn is the price of a second item, if there is one.
	AddOn string
	// Quantity is 1 by default.
	Quantity int
	// Start and End are those of the current period. Start is now by default.
	Start, End        time.Time
	CancelAtPeriodEnd bool
}

type subscriptionJSON struct {
	ID                string             `json:"id"`
	Object            string             `json:"object"`
	Status            string             `json:"status"`
	CancelAtPeriodEnd bool               `json:"cancel_at_period_end"`
	Items             listJSON[itemJSON] `json:"items"`
	periodJSON
}

type itemJSON struct {
	Price    priceJSON `json:"price"`
	Quantity int       `json:"quantity"`
	periodJSON
}

// periodJSON moved from the subscription to its items in basil.
type periodJSON struct {
	Start int64 `json:"current_period_start,omitzero"`
	End   int64 `json:"current_period_end,omitzero"`
}

// SubscriptionUpdated returns the customer.subscription.updated of a change at the given time.
func (a Account) SubscriptionUpdated(s Subscription, at time.Time) Event {
	return newEvent(a, "customer.subscription.updated", at, a.subscription(s, "active"))
}

// SubscriptionDeleted returns the customer.subscription.deleted of a subscription that ended at the given time.
func (a Account) SubscriptionDeleted(s Subscription, at time.Time) Event {
	return newEvent(a, "customer.subscription.deleted", at, a.subscription(s, "canceled"))
}

func (a Account) subscription(s Subscription, status string) subscriptionJSON {
	object := subscriptionJSON{ID: s.ID, Object: "subscription", Status: status, CancelAtPeriodEnd: s.CancelAtPeriodEnd}
	item := itemJSON{Price: priceJSON{ID: s.Price}, Quantity: cmp.Or(s.Quantity, 1)}
	period := periodJSON{Start: unixOrNow(s.Start), End: unixOrNow(s.End)}
	if a.BeforeBasil {
		object.periodJSON = period
	} else {
		item.periodJSON = period
	}
	object.Items.Data = []itemJSON{item}
	if s.AddOn != "" {
		item.Price.ID = s.AddOn
		object.Items.Data = append(object.Items.Data, item)
	}
	return object
}
