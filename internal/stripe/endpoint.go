package stripe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/consumer"
	"keyward/internal/event"
	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/license"
	"keyward/internal/platform/postgres"
	"keyward/internal/platform/secret"
)

// Secrets is where the signing secrets are stored.
var Secrets = secret.Column{Table: "stripe_endpoints", Name: "signing_secret"}

// ErrNoEndpoint is the answer for a consumer without a signing secret, and for an unknown consumer.
var ErrNoEndpoint = fault.New(fault.NotFound, "Stripe is not set up for this consumer; give its signing secret with PUT /api/stripe")

// Path returns the path that Stripe sends a consumer's events to.
func Path(consumerID string) string { return "/api/stripe/" + consumerID }

// Endpoint is a consumer's setup, without its secret.
type Endpoint struct {
	Livemode  bool
	UpdatedAt time.Time
	// LastEventAt is nil until the present secret has verified a delivery.
	LastEventAt *time.Time
}

// Settings is what a vendor says of its endpoint at Stripe. The JSON names are those of the API.
type Settings struct {
	SigningSecret string `json:"signing_secret"`
	// Livemode is true by default.
	Livemode *bool `json:"livemode"`
}

const secretPrefix = "whsec_"

func checkSecret(typed string) (string, error) {
	key := field.Unwrap(typed)
	switch {
	case key == "":
		return "", fault.Invalid("signing_secret", "is required")
	case !strings.HasPrefix(key, secretPrefix) || key == secretPrefix || len(key) > field.MaxName || !field.Visible(key):
		return "", fault.Invalid("signing_secret", "must be the endpoint's signing secret, which starts with "+secretPrefix+", and not an API key")
	}
	return key, nil
}

// Configure replaces the consumer's signing secret and mode, and has its kept events tried again.
func (s *Service) Configure(ctx context.Context, c consumer.Consumer, in Settings) (Endpoint, error) {
	if c.Account.Provider != consumer.Local {
		return Endpoint{}, license.Unsupported("Stripe")
	}
	key, err := checkSecret(in.SigningSecret)
	if err != nil {
		return Endpoint{}, err
	}
	e := Endpoint{Livemode: *cmp.Or(in.Livemode, new(true))}
	err = pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		err := tx.QueryRow(ctx, `
			INSERT INTO stripe_endpoints (id, signing_secret, livemode) VALUES ($1, $2, $3)
			ON CONFLICT (id) DO UPDATE SET signing_secret = $2, livemode = $3, updated_at = now(), last_event_at = NULL
			RETURNING updated_at`, c.ID, s.keys.Seal(c.ID, []byte(key)), e.Livemode).Scan(&e.UpdatedAt)
		if err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, `UPDATE stripe_kept_events SET due_at = now() WHERE consumer_id = $1`, c.ID); err != nil {
			return err
		}
		return event.Record(ctx, tx, event.Event{
			Type: event.StripeConfigured, ConsumerID: c.ID, SubjectID: c.ID, Details: event.Details{Name: c.Name, Livemode: &e.Livemode},
		})
	})
	if postgres.Violates(err, "stripe_endpoints_consumer") {
		err = fault.ErrConsumerChanged
	}
	return e, err
}

// Endpoint returns the consumer's setup, or ErrNoEndpoint.
func (s *Service) Endpoint(ctx context.Context, consumerID string) (Endpoint, error) {
	var e Endpoint
	err := s.db.QueryRow(ctx, `SELECT livemode, updated_at, last_event_at FROM stripe_endpoints WHERE id = $1`, consumerID).
		Scan(&e.Livemode, &e.UpdatedAt, &e.LastEventAt)
	if errors.Is(err, pgx.ErrNoRows) {
		err = ErrNoEndpoint
	}
	return e, err
}

// Remove forgets the consumer's signing secret, if it has one. Its kept events stay.
func (s *Service) Remove(ctx context.Context, c consumer.Consumer) error {
	return pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		removed, err := tx.Exec(ctx, `DELETE FROM stripe_endpoints WHERE id = $1`, c.ID)
		if err != nil || removed.RowsAffected() == 0 {
			return err
		}
		return event.Record(ctx, tx, event.Event{Type: event.StripeRemoved, ConsumerID: c.ID, SubjectID: c.ID, Details: event.Details{Name: c.Name}})
	})
}

func (s *Service) signingSecret(ctx context.Context, consumerID string) ([]byte, error) {
	var sealed []byte
	err := s.db.QueryRow(ctx, `SELECT signing_secret FROM stripe_endpoints WHERE id = $1`, consumerID).Scan(&sealed)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, ErrNoEndpoint
	}
	if err != nil {
		return nil, err
	}
	key, err := s.keys.Open(consumerID, sealed)
	if err != nil {
		return nil, fmt.Errorf("the Stripe signing secret of %s: %w", consumerID, err)
	}
	return key, nil
}
