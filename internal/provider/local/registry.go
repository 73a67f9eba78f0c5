package local

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"keyward/internal/license"
)

// Registry implements license.Registry. It caches nothing, so a change shows in
// the next answer of any replica.
type Registry struct{ db *pgxpool.Pool }

// NewRegistry returns the registry of all consumers' licenses.
func NewRegistry(db *pgxpool.Pool) Registry { return Registry{db: db} }

// byKey never takes an id for a key: the id is no secret.
const byKey = ` l.consumer_id = $1 AND l.key = $2 `

// Find implements license.Registry.
func (r Registry) Find(ctx context.Context, c license.Credential, fingerprint string) (license.Holding, error) {
	t := &license.Terms{}
	h := license.Holding{License: license.License{Key: c.Key, Terms: t}}
	err := r.db.QueryRow(ctx, `
		SELECT l.id, l.domains, `+status+`, l.expires_at, l.max_activations, l.entitlements,
			l.max_activations IS NOT NULL AND EXISTS (SELECT FROM activations WHERE license_id = l.id AND fingerprint = $3)
		FROM licenses l WHERE`+byKey, c.ConsumerID, c.Key, fingerprint,
	).Scan(&h.ID, &h.Domains, &t.Status, &t.ExpiresAt, &t.MaxActivations, &t.Entitlements, &h.Activated)
	if errors.Is(err, pgx.ErrNoRows) {
		return license.Holding{}, nil
	}
	return h, err
}

// Activate implements license.Registry.
func (r Registry) Activate(ctx context.Context, c license.Credential, seat license.Seat, admit func(license.Holding) error) (license.Activation, error) {
	var a license.Activation
	err := pgx.BeginFunc(ctx, r.db, func(tx pgx.Tx) error {
		l, err := lock(ctx, tx, byKey, c.ConsumerID, c.Key)
		if errors.Is(err, license.ErrNotFound) {
			return license.VerdictNotFound.Err()
		}
		if err == nil {
			err = admit(license.Holding{License: l})
		}
		if err == nil {
			a, err = take(ctx, tx, l, seat)
		}
		return err
	})
	return a, err
}

// Deactivate implements license.Registry.
func (r Registry) Deactivate(ctx context.Context, c license.Credential, fingerprint string) error {
	return pgx.BeginFunc(ctx, r.db, func(tx pgx.Tx) error {
		l, err := lock(ctx, tx, byKey, c.ConsumerID, c.Key)
		if errors.Is(err, license.ErrNotFound) {
			return license.VerdictNotFound.Err()
		} else if err != nil {
			return err
		}
		return free(ctx, tx, l, "fingerprint", fingerprint)
	})
}
