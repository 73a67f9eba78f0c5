package stripe_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"keyward/internal/stripe/stripesim"
	"keyward/internal/testkit/apptest"
)

// customer collects the events of one customer's story.
type customer struct {
	stripesim.Account
	name   string
	events []stripesim.Event
}

func (c *customer) email() string { return c.name + "@example.com" }

func (c *customer) add(events ...stripesim.Event) { c.events = append(c.events, events...) }

// pays adds an invoice of the customer's subscription that was made on the given day, and returns its payment intent.
func (c *customer) pays(on int, lines ...stripesim.Line) string {
	id := fmt.Sprint(c.name, "_", on)
	c.add(c.InvoicePaid(stripesim.Invoice{
		ID: "in_" + id, Subscription: "sub_" + c.name, PaymentIntent: "pi_" + id, Email: c.email(), Created: day(on), Lines: lines,
	})...)
	return "pi_" + id
}

func (c *customer) checkout() stripesim.Checkout {
	return stripesim.Checkout{ID: "cs_" + c.name, PaymentIntent: "pi_" + c.name, Plan: "forever", Email: c.email()}
}

// buysThree adds a Checkout and its invoice, which has the given plan in its metadata.
func (c *customer) buysThree(plan string) {
	order := c.checkout()
	order.Invoice = "in_" + c.name
	c.add(c.CheckoutCompleted(order))
	c.add(c.InvoicePaid(stripesim.Invoice{ID: order.Invoice, Plan: plan, Email: c.email(), Lines: []stripesim.Line{{Quantity: 3}}})...)
}

// changes adds a change to the subscription, during its second month.
func (c *customer) changes(on int, price string, cancels bool) {
	s := stripesim.Subscription{ID: "sub_" + c.name, Price: price, Start: day(30), End: day(60), CancelAtPeriodEnd: cancels}
	c.add(c.SubscriptionUpdated(s, day(on)))
}

func period(price string, from, to int) stripesim.Line {
	return stripesim.Line{Price: price, Amount: 900, Start: day(from), End: day(to)}
}

func prorated(price string, amount, from, to int) stripesim.Line {
	return stripesim.Line{Price: price, Amount: amount, Start: day(from), End: day(to), Proration: true}
}

var (
	firstMonth  = period("price_basic", 0, 30)
	secondMonth = period("price_basic", 30, 60)
	cutOff      = slices.Repeat([]stripesim.Line{prorated("price_basic", 10, 15, 30)}, 11)
	twoMonths   = bought{Plan: "basic", Until: day(60), Seats: 2, Renews: true}
	upgraded    = bought{Plan: "pro", Until: day(60), Seats: 5, Renews: true}
	forever     = bought{Plan: "forever", Seats: 1}
	takenBack   = bought{Plan: "forever", Seats: 1, Suspended: true}
)

var stories = []struct {
	name string
	play func(c *customer)
	want bought
}{
	{"a renewal", func(c *customer) {
		c.pays(0, firstMonth)
		c.pays(30, secondMonth)
	}, twoMonths},
	{"a trial of a yearly price", func(c *customer) {
		c.pays(30, stripesim.Line{Price: "price_basic_yearly", Start: day(30), End: day(44)})
	}, bought{Plan: "basic", Until: day(44), Seats: 2, Renews: true}},
	{"a quantity in two tiers, beside an add-on", func(c *customer) {
		tier := secondMonth
		tier.Quantity = 2
		c.pays(30, period("price_support", 30, 395), tier, secondMonth)
	}, bought{Plan: "basic", Until: day(60), Seats: 6, Renews: true}},
	{"an upgrade that is billed at once", func(c *customer) {
		c.pays(30, secondMonth)
		c.pays(31, prorated("price_pro", 1800, 31, 60), prorated("price_basic", -870, 31, 60))
	}, upgraded},
	{"an upgrade that is not paid yet", func(c *customer) {
		c.pays(30, secondMonth)
		c.changes(31, "price_pro", false)
	}, twoMonths},
	{"a downgrade that the renewal settles", func(c *customer) {
		c.pays(0, period("price_pro", 0, 30))
		c.pays(30, prorated("price_pro", -900, 15, 30), prorated("price_basic", 450, 15, 30), secondMonth)
	}, twoMonths},
	{"yearly to monthly", func(c *customer) {
		c.pays(0, period("price_basic_yearly", 0, 365))
		c.pays(30, prorated("price_basic_yearly", -8000, 30, 365), secondMonth)
	}, twoMonths},
	{"a renewal whose line is cut off", func(c *customer) {
		c.pays(0, firstMonth)
		c.changes(30, "price_pro", false)
		c.pays(30, append(slices.Repeat([]stripesim.Line{prorated("price_basic", 10, 15, 30)}, 10), period("price_pro", 30, 60))...)
	}, upgraded},
	{"a cut-off renewal, and then an upgrade that is not paid yet", func(c *customer) {
		c.changes(30, "price_basic", false)
		c.pays(30, cutOff...)
		c.changes(31, "price_pro", false)
	}, twoMonths},
	{"a cut-off invoice of the period before", func(c *customer) {
		c.add(c.SubscriptionUpdated(stripesim.Subscription{ID: "sub_" + c.name, Price: "price_basic", Start: day(0), End: day(30)}, day(0)))
		c.changes(30, "price_pro", false)
		c.pays(0, cutOff...)
	}, bought{Plan: "basic", Until: day(30), Seats: 2, Renews: true}},
	{"a downgrade whose credit is refunded", func(c *customer) {
		c.add(c.Refunded(c.pays(30, period("price_pro", 30, 60))))
		c.pays(31, prorated("price_pro", -1800, 31, 60), prorated("price_basic", 870, 31, 60))
	}, bought{Plan: "pro", Until: day(60), Seats: 5, Suspended: true, Renews: true}},
	{"an upgrade, and then an add-on, on one invoice", func(c *customer) {
		c.pays(29, period("price_basic", 29, 60))
		c.pays(31, prorated("price_basic", -870, 30, 60), prorated("price_pro", 1800, 30, 60), prorated("price_support", 100, 31, 60))
	}, upgraded},
	{"an invoice for an add-on", func(c *customer) {
		c.pays(30, secondMonth)
		c.pays(31, prorated("price_support", 100, 31, 90))
		both := stripesim.Subscription{ID: "sub_" + c.name, Price: "price_basic", AddOn: "price_support", Start: day(30), End: day(60)}
		c.add(c.SubscriptionUpdated(both, day(31)))
	}, twoMonths},
	{"an upgrade without amounts", func(c *customer) {
		c.pays(31, prorated("price_basic", 7, 31, 60), prorated("price_pro", 7, 31, 60))
		c.events[0] = bytes.ReplaceAll(c.events[0], []byte(`"amount":7,`), nil)
		c.changes(31, "price_pro", false)
	}, upgraded},
	{"a dispute after a closed inquiry", func(c *customer) {
		c.add(c.CheckoutCompleted(c.checkout()), c.Disputed("pi_"+c.name, "warning_closed"), c.Disputed("pi_"+c.name, "needs_response"))
	}, takenBack},
	{"a Checkout for three, whose invoice names the plan", func(c *customer) { c.buysThree("forever") }, bought{Plan: "forever", Seats: 3}},
	{"a Checkout for three, whose invoice names no plan", func(c *customer) { c.buysThree("") }, bought{Plan: "forever", Seats: 3}},
	{"a cancellation with a credit", func(c *customer) {
		c.changes(30, "price_basic", false)
		c.pays(30, secondMonth)
		c.add(c.SubscriptionDeleted(stripesim.Subscription{ID: "sub_" + c.name, Price: "price_basic"}, day(31)))
		c.pays(31, prorated("price_basic", -870, 31, 60))
	}, bought{Plan: "basic", Until: day(60), Seats: 2}},
	{"a cancellation at the period's end", func(c *customer) {
		c.pays(30, secondMonth)
		c.changes(31, "price_basic", true)
	}, bought{Plan: "basic", Until: day(60), Seats: 2}},
	{"a cancellation that is undone", func(c *customer) {
		c.pays(30, secondMonth)
		c.changes(30, "price_basic", true)
		c.changes(31, "price_basic", false)
	}, twoMonths},
	{"a refunded renewal", func(c *customer) {
		c.add(c.PartlyRefunded(c.pays(0, firstMonth)))
		c.add(c.Refunded(c.pays(30, secondMonth)))
	}, bought{Plan: "basic", Until: day(30), Seats: 2, Renews: true}},
	{"a dispute that is won", func(c *customer) {
		intent := c.pays(30, secondMonth)
		c.add(c.Disputed(intent, "needs_response"), c.Disputed(intent, "won"))
	}, twoMonths},
	{"an inquiry about a Checkout", func(c *customer) {
		c.add(c.CheckoutCompleted(c.checkout()), c.Disputed("pi_"+c.name, "warning_needs_response"))
	}, forever},
	{"an open dispute", func(c *customer) {
		c.add(c.CheckoutCompleted(c.checkout()), c.Disputed("pi_"+c.name, "needs_response"))
	}, takenBack},
	{"a dispute that is lost", func(c *customer) {
		c.add(c.CheckoutCompleted(c.checkout()), c.Disputed("pi_"+c.name, "lost"))
	}, takenBack},
	{"a delayed payment", func(c *customer) {
		order := c.checkout()
		order.Delayed = true
		c.add(c.CheckoutCompleted(order), c.DelayedPaymentSucceeded(order))
	}, forever},
	{"a refunded Checkout that made an invoice", func(c *customer) {
		order := c.checkout()
		order.Invoice = "in_" + c.name
		c.add(c.CheckoutCompleted(order), c.Refunded(order.PaymentIntent))
		c.add(c.InvoicePaid(stripesim.Invoice{ID: order.Invoice, PaymentIntent: order.PaymentIntent, Email: c.email()})...)
	}, takenBack},
	{"a one-off invoice", func(c *customer) {
		c.add(c.InvoicePaid(stripesim.Invoice{ID: "in_" + c.name, Plan: "forever", Email: c.email(), Lines: []stripesim.Line{{Quantity: 3}}})...)
	}, bought{Plan: "forever", Seats: 3}},
}

func TestEveryStoryEndsInTheRightLicenseInAnyOrder(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	for shape, beforeBasil := range map[string]bool{"since basil": false, "before basil": true} {
		t.Run(shape, func(t *testing.T) {
			t.Parallel()
			s := newShop(t, c)
			s.BeforeBasil = beforeBasil
			random := rand.New(rand.NewPCG(1, 2))
			orders := []string{"forwards", "backwards", "shuffled"}
			for i, story := range stories {
				for _, order := range orders {
					buyer := &customer{Account: s.Account, name: fmt.Sprint(order, i)}
					story.play(buyer)
					switch order {
					case "backwards":
						slices.Reverse(buyer.events)
					case "shuffled":
						story.play(buyer) // Every event comes again, under another id.
						random.Shuffle(len(buyer.events), func(a, b int) { buyer.events[a], buyer.events[b] = buyer.events[b], buyer.events[a] })
					}
					for _, e := range buyer.events {
						s.deliver(e).Is(t, 200)
					}
				}
			}
			s.awaitNoneKept(t)
			for i, story := range stories {
				for _, order := range orders {
					assert.Equal(t, story.want, s.bought(t, fmt.Sprint(order, i, "@example.com")), "%s, %s", story.name, order)
				}
			}
		})
	}
}
