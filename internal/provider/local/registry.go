package local

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"keyward/internal/license"
	"keyward/internal/platform/batch"
	"keyward/internal/platform/postgres"
)

// Registry implements license.Registry. It caches nothing, so a change shows in
// the next answer of any replica.
type Registry struct {
	db      *postgres.DB
	lookUps *batch.Batcher[lookUp, license.KeyMatch]
}

type lookUp struct {
	license.Credential
	fingerprint string
}

// NewRegistry returns the registry of all consumers' licenses.
func NewRegistry(db *postgres.DB) Registry {
	r := Registry{db: db}
	r.lookUps = batch.New(r.findAll)
	return r
}

// byKey never takes an id for a key: the id is no secret.
const byKey = ` l.consumer_id = $1 AND l.key = $2 `

// Find implements license.Registry.
func (r Registry) Find(ctx context.Context, c license.Credential, fingerprint string) (license.KeyMatch, error) {
	m, _, err := r.lookUps.Do(ctx, lookUp{c, fingerprint})
	return m, err
}

// findAll answers concurrent validations with one query. The LIMIT keeps the
// planner to one index probe for each key.
func (r Registry) findAll(ctx context.Context, asked []batch.Entry[lookUp]) ([]license.KeyMatch, error) {
	n := len(asked)
	consumers, keys, fingerprints := make([]string, n), make([]string, n), make([]string, n)
	for i, a := range asked {
		consumers[i], keys[i], fingerprints[i] = a.Key.ConsumerID, a.Key.Key, a.Key.fingerprint
	}
	rows, _ := r.db.Validation.Query(ctx, `
		SELECT q.place - 1, l.id, l.domains, `+status+`, l.expires_at, l.max_activations, l.entitlements,
			l.max_activations IS NOT NULL AND
				(SELECT true FROM activations WHERE license_id = l.id AND fingerprint = q.fingerprint) IS NOT NULL
		FROM unnest($1::text[], $2::text[], $3::text[]) WITH ORDINALITY q (consumer_id, key, fingerprint, place),
			LATERAL (SELECT * FROM licenses WHERE consumer_id = q.consumer_id AND key = q.key LIMIT 1) l`,
		consumers, keys, fingerprints)
	defer rows.Close()
	matches := make([]license.KeyMatch, n)
	for rows.Next() {
		var place int
		t := &license.Terms{}
		m := license.KeyMatch{License: license.License{Terms: t}}
		if err := rows.Scan(&place, &m.ID, &m.Domains, &t.Status, &t.ExpiresAt, &t.MaxActivations, &t.Entitlements, &m.Activated); err != nil {
			return nil, err
		}
		m.Key = keys[place]
		matches[place] = m
	}
	return matches, rows.Err()
}

// withLock runs a licensee's write on its locked license. A vendor's licensees
// share connections with each other, and not with the vendor.
func (r Registry) withLock(ctx context.Context, c license.Credential, write func(pgx.Tx, license.License) error) error {
	ctx = postgres.ForTenant(ctx, "licensees of "+c.ConsumerID)
	return r.db.InTurn(ctx, c.ConsumerID+" "+c.Key, func(tx pgx.Tx) error {
		l, err := lock(ctx, tx, byKey, c.ConsumerID, c.Key)
		if errors.Is(err, license.ErrNotFound) {
			return license.VerdictNotFound.Err()
		} else if err != nil {
			return err
		}
		return write(tx, l)
	})
}

// Activate implements license.Registry.
func (r Registry) Activate(ctx context.Context, c license.Credential, seat license.Seat, admit func(license.KeyMatch) error) (license.Activation, error) {
	var a license.Activation
	err := r.withLock(ctx, c, func(tx pgx.Tx, l license.License) (err error) {
		if err = admit(license.KeyMatch{License: l}); err == nil {
			a, err = take(ctx, tx, c.ConsumerID, l, seat)
		}
		return err
	})
	return a, err
}

// Deactivate implements license.Registry.
func (r Registry) Deactivate(ctx context.Context, c license.Credential, fingerprint string) error {
	return r.withLock(ctx, c, func(tx pgx.Tx, l license.License) error {
		return free(ctx, tx, c.ConsumerID, l, "fingerprint", fingerprint)
	})
}
