package httpapi

import (
	"errors"
	"net/http"
	"time"

	"keyward/internal/consumer/auth"
	"keyward/internal/event"
	"keyward/internal/fault"
	"keyward/internal/platform/ratelimit"
	"keyward/internal/stripe"
	"keyward/internal/web/wire"
)

// maxStripeEvent allows for a subscription's twenty items, each with full metadata on itself, its price and its plan.
const maxStripeEvent = 2 << 20

// stripeRate limits each consumer's signed events, which its vendor could also sign. Stripe sends a refused
// event again.
var stripeRate = ratelimit.Rule{Limit: 6000, Period: time.Minute}

type stripeJSON struct {
	Path        string     `json:"path"`
	Events      []string   `json:"events"`
	Livemode    bool       `json:"livemode"`
	UpdatedAt   time.Time  `json:"updated_at"`
	LastEventAt *time.Time `json:"last_event_at"`
}

func replyStripe(w http.ResponseWriter, c auth.Caller, e stripe.Endpoint, err error) error {
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, stripeJSON{
		Path: stripe.Path(c.Consumer.ID), Events: stripe.EventTypes(), Livemode: e.Livemode, UpdatedAt: e.UpdatedAt, LastEventAt: e.LastEventAt,
	})
}

type keptEventJSON struct {
	ID         string    `json:"id"`
	Type       string    `json:"type"`
	ObjectID   string    `json:"object_id"`
	Livemode   bool      `json:"livemode"`
	Reference  *string   `json:"reference"`
	Email      *string   `json:"email"`
	Prices     []string  `json:"prices"`
	Reason     string    `json:"reason"`
	ReceivedAt time.Time `json:"received_at"`
}

func newKeptEventJSON(k stripe.KeptEvent) keptEventJSON {
	shown := keptEventJSON{
		ID: k.ID, Type: k.Type, ObjectID: k.ObjectID, Livemode: k.Livemode, Reference: wire.OrNull(k.Reference()), Reason: k.Reason, ReceivedAt: k.ReceivedAt,
	}
	if k.Order != nil {
		shown.Email = wire.OrNull(k.Order.Email)
		shown.Prices = k.Order.Prices()
	}
	return shown
}

func (s *Server) getStripe(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
	endpoint, err := s.Stripe.Endpoint(r.Context(), c.Consumer.ID)
	return replyStripe(w, c, endpoint, err)
}

func (s *Server) putStripe(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
	body, err := decode[stripe.Settings](r)
	if err != nil {
		return err
	}
	endpoint, err := s.Stripe.Configure(r.Context(), c.Consumer, body)
	return replyStripe(w, c, endpoint, err)
}

func (s *Server) deleteStripe(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
	return replyGone(w, s.Stripe.Remove(r.Context(), c.Consumer))
}

func (s *Server) listKeptEvents(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
	params := queryOf(r)
	after := params.cursor()
	perPage := params.perPage()
	if err := params.check(); err != nil {
		return err
	}
	page, err := s.Stripe.KeptEvents(r.Context(), c.Consumer.ID, after, perPage)
	if err != nil {
		return err
	}
	return replyList(w, page.Items, newKeptEventJSON, newCursorMeta(page.Next, perPage))
}

func (s *Server) applyKeptEvent(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
	body, err := decodeOptional[stripe.Mend](r)
	if err != nil {
		return err
	}
	return replyGone(w, s.Stripe.Apply(r.Context(), c.Consumer, param(r, "event_id"), body))
}

func (s *Server) dismissKeptEvent(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
	err := s.Stripe.Dismiss(r.Context(), c.Consumer.ID, param(r, "event_id"))
	if errors.Is(err, stripe.ErrNoSuchEvent) {
		err = nil
	}
	return replyGone(w, err)
}

// receiveStripeEvent charges only a request that fails its check to the sender's address. Stripe sends all
// vendors' events from a few addresses, so one vendor's wrong secret must not hold up the others' events.
func (s *Server) receiveStripeEvent(w http.ResponseWriter, r *http.Request) error {
	consumerID := param(r, "consumer")
	logConsumer(r, consumerID)
	delivery, err := s.verifyStripeEvent(r, consumerID)
	if err != nil && fault.From(err).Code == fault.Internal {
		return err
	}
	var quota ratelimit.Result
	if err == nil {
		quota = s.Limiter.Take(r.Context(), "stripe:"+consumerID, stripeRate)
	} else {
		quota = s.addressQuota(r)
	}
	reportQuota(w, quota)
	if !quota.Allowed {
		return quota.Err()
	}
	if err != nil {
		return err
	}
	result, err := s.Stripe.Receive(actingAs(r, event.Actor{Type: event.ByStripe}).Context(), delivery)
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, result)
}

func (s *Server) verifyStripeEvent(r *http.Request, consumerID string) (stripe.Delivery, error) {
	if err := refuseQuery(r); err != nil {
		return stripe.Delivery{}, err
	}
	body, err := receive(exchangeOf(r), r, maxStripeEvent)
	if err != nil {
		return stripe.Delivery{}, err
	}
	return s.Stripe.Verify(r.Context(), consumerID, r.Header.Get("Stripe-Signature"), body)
}
