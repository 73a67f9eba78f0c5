package dev

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/license"
	"keyward/internal/platform/smtp/mailbox"
	"keyward/internal/stripe"
	"keyward/internal/stripe/stripesim"
)

const (
	maxOrders = 50
	// mailWait is how long a purchase waits for its mail, so that the mail can be read as soon as it ends.
	mailWait = 15 * time.Second
)

// shop plays a vendor's Stripe account and its customers. It sends signed events to the real endpoint, and
// reports what the API then shows.
type shop struct {
	api        vendorAPI
	consumerID string
	account    stripesim.Account
	mailbox    *mailbox.Mailbox

	// mu is held for the whole of a play.
	mu sync.Mutex
	// orders are the latest since the start, oldest first.
	orders []*order
}

// order is a subscription or a one-off purchase.
type order struct {
	// Reference is also the reference of its license.
	Reference, Plan, Email string
	LicenseID              string
	// Price is empty for a one-off purchase.
	Price string
	// Refundable are the payment intents that have not been refunded, oldest first.
	Refundable []string
	// Story tells what has happened so far.
	Story []string

	period    license.Period
	paidUntil time.Time
}

// purchase subscribes to a plan that has a duration, and buys any other plan once.
func (s *shop) purchase(ctx context.Context, planCode, email string) (string, error) {
	email, err := field.Email(email)
	if err != nil {
		return "", fault.Invalid("email", err.Error())
	}
	plan, err := call[shownPlan](ctx, s.api, http.MethodGet, "/plans/"+url.PathEscape(planCode), nil)
	if err != nil {
		return "", err
	}
	if err := s.ensureEndpoint(ctx); err != nil {
		return "", err
	}

	o := &order{Plan: plan.Code, Email: email, period: plan.Duration, paidUntil: time.Now()}
	if plan.Duration == "" {
		err = s.checkOut(ctx, o)
	} else {
		err = s.subscribe(ctx, o, plan)
	}
	if err != nil {
		return "", err
	}
	s.orders = append(s.orders, o)
	s.orders = s.orders[max(0, len(s.orders)-maxOrders):]

	issued, err := s.report(ctx, o, fmt.Sprintf("%s bought %s, as the order %s.", email, plan.Code, o.Reference))
	if err != nil {
		return "", err
	}
	mailed := "The key was mailed."
	if !s.awaitMail(ctx, issued.Key) {
		mailed = "No mail has come. The dashboard's Mail page may say why."
	}
	o.Story = append(o.Story, mailed)
	return strings.Join(o.Story, "\n"), nil
}

// ensureEndpoint gives Keyward the account's signing secret, unless the vendor has given a secret already.
func (s *shop) ensureEndpoint(ctx context.Context) error {
	_, err := call[struct{}](ctx, s.api, http.MethodGet, "/stripe", nil)
	if !fault.Is(err, fault.NotFound) {
		return err
	}
	body, err := json.Marshal(stripe.Settings{SigningSecret: s.account.Secret, Livemode: new(false)})
	if err != nil {
		return err
	}
	_, err = call[struct{}](ctx, s.api, http.MethodPut, "/stripe", body)
	return err
}

func (s *shop) checkOut(ctx context.Context, o *order) error {
	o.Reference = stripesim.NewID("cs_test_")
	checkout := stripesim.Checkout{ID: o.Reference, PaymentIntent: stripesim.NewID("pi_"), Plan: o.Plan, Email: o.Email}
	o.Refundable = []string{checkout.PaymentIntent}
	return s.send(ctx, checkout.ID, s.account.CheckoutCompleted(checkout))
}

// subscribe pays a first invoice. A plan that has no Stripe price is given a made-up one.
func (s *shop) subscribe(ctx context.Context, o *order, plan shownPlan) error {
	if len(plan.StripePrices) == 0 {
		plan.StripePrices = []string{stripesim.NewID("price_")}
		body, err := json.Marshal(license.PlanChange{StripePrices: field.Some(plan.StripePrices)})
		if err != nil {
			return err
		}
		if _, err := call[struct{}](ctx, s.api, http.MethodPatch, "/plans/"+plan.ID, body); err != nil {
			return err
		}
		o.Story = append(o.Story, "The plan had no Stripe price, so it was given "+plan.StripePrices[0]+".")
	}
	o.Reference = stripesim.NewID("sub_")
	o.Price = plan.StripePrices[0]
	return s.payInvoice(ctx, o)
}

// payInvoice pays for a subscription's next period.
func (s *shop) payInvoice(ctx context.Context, o *order) error {
	const cents = 4900
	period := stripesim.Line{Price: o.Price, Amount: cents, Start: o.paidUntil, End: o.period.After(o.paidUntil)}
	invoice := stripesim.Invoice{
		ID: stripesim.NewID("in_"), Subscription: o.Reference, PaymentIntent: stripesim.NewID("pi_"), Email: o.Email,
		Lines: []stripesim.Line{period},
	}
	if err := s.send(ctx, invoice.ID, s.account.InvoicePaid(invoice)...); err != nil {
		return err
	}
	o.paidUntil = period.End
	o.Refundable = append(o.Refundable, invoice.PaymentIntent)
	return nil
}

func (s *shop) renew(ctx context.Context, o *order) (string, error) {
	if o.Price == "" {
		return "", errors.New("a one-off purchase does not renew; buy a plan that has a duration")
	}
	if err := s.payInvoice(ctx, o); err != nil {
		return "", err
	}
	_, err := s.report(ctx, o, "The next period was paid for.")
	return o.Story[len(o.Story)-1], err
}

// refund gives back the latest payment that has not been refunded.
func (s *shop) refund(ctx context.Context, o *order) (string, error) {
	last := len(o.Refundable) - 1
	if last < 0 {
		return "", errors.New("every payment of this order has been refunded")
	}
	intent := o.Refundable[last]
	if err := s.send(ctx, "ch_"+intent, s.account.Refunded(intent)); err != nil {
		return "", err
	}
	o.Refundable = o.Refundable[:last]
	_, err := s.report(ctx, o, "The latest payment was refunded.")
	return o.Story[len(o.Story)-1], err
}

// find returns the order with a reference, or the latest order for "".
func (s *shop) find(reference string) (*order, error) {
	for _, o := range slices.Backward(s.orders) {
		if reference == "" || o.Reference == reference {
			return o, nil
		}
	}
	return nil, errors.New("there is no such order since keyward dev started; make a purchase first")
}

// send delivers the events about a Stripe object. It fails if Keyward keeps one for later.
func (s *shop) send(ctx context.Context, objectID string, events ...stripesim.Event) error {
	if err := s.account.Send(ctx, s.api.url+stripe.Path(s.consumerID), events...); err != nil {
		return fmt.Errorf("%w\nThe dashboard's Stripe page must have the signing secret %s, for test mode", err, s.account.Secret)
	}
	type keptEvent struct {
		ObjectID string `json:"object_id"`
		Reason   string `json:"reason"`
	}
	kept, err := call[[]keptEvent](ctx, s.api, http.MethodGet, "/stripe/events", nil)
	for _, k := range kept {
		if k.ObjectID == objectID {
			return fmt.Errorf("the event waits on the dashboard's Stripe page: %s", k.Reason)
		}
	}
	return err
}

// report adds what happened to an order's story, with the state in which that left its license.
func (s *shop) report(ctx context.Context, o *order, happened string) (shownLicense, error) {
	o.Story = append(o.Story, happened)
	found, err := call[[]shownLicense](ctx, s.api, http.MethodGet, "/licenses?reference="+o.Reference, nil)
	if err != nil {
		return shownLicense{}, err
	}
	if len(found) == 0 {
		return shownLicense{}, errors.New("the event was sent, but no license has the reference " + o.Reference)
	}
	l := found[0]
	o.LicenseID = l.ID
	state := " The license is " + l.Status
	if l.ExpiresAt != nil && len(o.Refundable) > 0 {
		state += ", and expires on " + l.ExpiresAt.UTC().Format(time.DateOnly)
	}
	o.Story[len(o.Story)-1] += state + "."
	return l, nil
}

// awaitMail reports whether a mail with the key has come within mailWait.
func (s *shop) awaitMail(ctx context.Context, key string) bool {
	ctx, cancel := context.WithTimeout(ctx, mailWait)
	defer cancel()
	for !slices.ContainsFunc(s.mailbox.Messages(), func(m mailbox.Message) bool { return strings.Contains(m.Body, key) }) {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(50 * time.Millisecond):
		}
	}
	return true
}
