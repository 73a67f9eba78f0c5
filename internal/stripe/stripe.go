// Package stripe turns the events of a vendor's Stripe account into payments. It never calls Stripe. Events may
// come in any order and more than once, and one that cannot be used yet is kept until it can.
package stripe

import (
	"context"
	"errors"
	"time"

	"keyward/internal/consumer"
	"keyward/internal/event"
	"keyward/internal/fault"
	"keyward/internal/license"
	"keyward/internal/platform/postgres"
	"keyward/internal/platform/secret"
)

// Service is the use cases of all consumers' Stripe endpoints.
type Service struct {
	db        *postgres.DB
	keys      secret.Keyring
	consumers *consumer.Service
	licenses  func(consumer.Consumer) (license.Service, error)
}

// NewService returns a service that hands payments to the use cases that licenses returns.
func NewService(db *postgres.DB, keys secret.Keyring, consumers *consumer.Service, licenses func(consumer.Consumer) (license.Service, error)) *Service {
	return &Service{db: db, keys: keys, consumers: consumers, licenses: licenses}
}

// Delivery is a request that Stripe has signed. Only Verify makes one.
type Delivery struct {
	consumerID string
	body       []byte
}

// Verify checks a request's Stripe-Signature header against the consumer's signing secret.
func (s *Service) Verify(ctx context.Context, consumerID, header string, body []byte) (Delivery, error) {
	signed, err := parseSignature(header, time.Now())
	if err != nil {
		return Delivery{}, err
	}
	// Anyone can cause this query, so all such requests together get one tenant's share of the connections.
	key, err := s.signingSecret(postgres.ForTenant(ctx, "unverified Stripe events"), consumerID)
	if err != nil {
		return Delivery{}, err
	}
	if !signed.matches(key, body) {
		return Delivery{}, errWrongSignature
	}
	return Delivery{consumerID: consumerID, body: body}, nil
}

// Outcome is what became of a delivery.
type Outcome string

// The outcomes. A repeat of an applied event is also Applied.
const (
	Applied Outcome = "applied"
	Ignored Outcome = "ignored"
	Kept    Outcome = "kept"
)

// Result is the answer to a delivery, which Stripe shows to the vendor. The JSON names are those of the API.
type Result struct {
	Outcome Outcome `json:"outcome"`
	// Reason says why the event was kept.
	Reason string `json:"reason,omitzero"`
}

// Receive applies a delivery's event, or keeps it. After an error, Stripe sends the event again.
func (s *Service) Receive(ctx context.Context, d Delivery) (Result, error) {
	ctx = asStripe(ctx, d.consumerID)
	e, err := readEvent(d.body)
	if err != nil {
		return Result{}, err
	}
	if _, err := s.db.Exec(ctx, `UPDATE stripe_endpoints SET last_event_at = now() WHERE id = $1`, d.consumerID); err != nil {
		return Result{}, err
	}
	if e.changesNothing() {
		return Result{Outcome: Ignored}, nil
	}
	err = s.apply(ctx, d.consumerID, e, Mend{})
	if reason, ok := reasonOf(err); ok {
		return Result{Outcome: Kept, Reason: reason}, s.keep(ctx, d.consumerID, e, reason)
	}
	return Result{Outcome: Applied}, err
}

// asStripe makes Stripe the actor. Its work gets a share of the connections apart from the vendor's own.
func asStripe(ctx context.Context, consumerID string) context.Context {
	actor := event.Actor{Type: event.ByStripe, RequestID: event.ActorOf(ctx).RequestID}
	return event.WithActor(postgres.ForTenant(ctx, "Stripe events of "+consumerID), actor)
}

// unusable returns the error of an event that has to wait until someone mends its cause.
func unusable(format string, args ...any) error {
	return fault.New(fault.ValidationFailed, format, args...)
}

// reasonOf tells an event that has to be kept from a failure that will pass by itself.
func reasonOf(err error) (reason string, keep bool) {
	if !fault.Is(err, fault.ValidationFailed) {
		return "", false
	}
	return fault.From(err).Detail, true
}

// apply carries out an event, and is safe to repeat. If it succeeds, no copy of the event stays kept.
func (s *Service) apply(ctx context.Context, consumerID string, e Event, m Mend) error {
	v, err := s.vendorFor(ctx, consumerID, e)
	if err != nil {
		return err
	}
	if err := v.apply(ctx, e, m); err != nil {
		return err
	}
	return s.release(ctx, consumerID, e)
}

// vendorFor returns the consumer's vendor, if the consumer may use the event now.
func (s *Service) vendorFor(ctx context.Context, consumerID string, e Event) (vendor, error) {
	c, err := s.consumers.Get(ctx, consumerID)
	if err != nil {
		return vendor{}, err
	}
	endpoint, err := s.Endpoint(ctx, consumerID)
	switch {
	case errors.Is(err, ErrNoEndpoint):
		return vendor{}, unusable("the signing secret was removed; set it again")
	case err != nil:
		return vendor{}, err
	case endpoint.Livemode && !e.Livemode:
		return vendor{}, unusable("it is a test event, and the signing secret is set for live mode")
	case e.Livemode && !endpoint.Livemode:
		return vendor{}, unusable("it is a live event, and the signing secret is set for test mode")
	case !c.Active:
		return vendor{}, unusable("an admin has locked this consumer out")
	case !c.Abilities.Has(consumer.WriteLicenses):
		return vendor{}, unusable("this consumer lacks the ability %s; ask an admin for it", consumer.WriteLicenses)
	case c.Account.Provider != consumer.Local:
		return vendor{}, unusable("this consumer is not on the built-in provider")
	}
	licenses, err := s.licenses(c)
	return vendor{id: consumerID, db: s.db, licenses: licenses}, err
}
