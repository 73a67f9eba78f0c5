package certificate

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/jackc/pgx/v5"

	"keyward/internal/event"
	"keyward/internal/field"
	"keyward/internal/platform/postgres"
	"keyward/internal/platform/secret"
)

// Where signing keys are stored.
var (
	PrivateKeys = secret.Column{Table: "signing_keys", Name: "private_key"}
	NextKey     = secret.Column{Table: "next_signing_key", Name: "private_key"}
)

// A retired key stays public for as long as what it signed, and a margin for
// clocks. Only a certificate that outlasts usualLife needs a record.
const (
	usualLife = 30 * 24 * time.Hour
	margin    = 24 * time.Hour
)

// Signer keeps the signing keys in Postgres, so every replica uses the same one.
type Signer struct {
	db   *postgres.DB
	ring secret.Keyring
}

// NewSigner returns a signer that makes its keys when they are needed, or on Prepare.
func NewSigner(db *postgres.DB, ring secret.Keyring) *Signer { return &Signer{db: db, ring: ring} }

// Prepare makes the current key and the next, if they are missing. A standby could not.
func (s *Signer) Prepare(ctx context.Context) error { return s.prepare(ctx, s.db) }

func (s *Signer) prepare(ctx context.Context, db postgres.Querier) error {
	for _, table := range []string{PrivateKeys.Table, NextKey.Table} {
		public, private, err := ed25519.GenerateKey(nil)
		if err != nil {
			return err
		}
		id := field.NewID("sig_")
		_, err = db.Exec(ctx, `INSERT INTO `+table+` (id, public_key, private_key) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
			id, []byte(public), s.ring.Seal(id, private.Seed()))
		if err != nil {
			return err
		}
	}
	return nil
}

type signingKey struct {
	id     string
	sealed []byte
	// signedUntil is how long it is known to stay public beyond the usual, if at all.
	signedUntil *time.Time
}

// keyUntil returns the current key, and for how much of the time until then it may
// sign. That is all of it, unless the key's longer listing cannot be recorded.
func (s *Signer) keyUntil(ctx context.Context, now, until time.Time) (jose.JSONWebKey, time.Time, error) {
	k, err := postgres.Read(ctx, s.db.Validation, func(ctx context.Context, db postgres.Querier) (k signingKey, err error) {
		err = db.QueryRow(ctx, `SELECT id, private_key, signed_until FROM signing_keys WHERE retired_at IS NULL`).Scan(&k.id, &k.sealed, &k.signedUntil)
		return k, err
	})
	if errors.Is(err, pgx.ErrNoRows) {
		if err = s.Prepare(ctx); err == nil {
			return s.keyUntil(ctx, now, until)
		}
	}
	if err != nil {
		return jose.JSONWebKey{}, until, err
	}
	seed, err := s.ring.Open(k.id, k.sealed)
	if err != nil {
		return jose.JSONWebKey{}, until, fmt.Errorf("signing key %s: %w", k.id, err)
	}
	listed := now.Add(usualLife)
	if k.signedUntil != nil && k.signedUntil.After(listed) {
		listed = *k.signedUntil
	}
	if until.After(listed) {
		_, err = s.db.Exec(ctx, `UPDATE signing_keys SET signed_until = greatest(signed_until, $2) WHERE id = $1`, k.id, until.Add(margin))
	}
	if postgres.Unavailable(err) {
		until, err = listed, nil
	}
	return jose.JSONWebKey{KeyID: k.id, Key: ed25519.NewKeyFromSeed(seed)}, until, err
}

// PublicKeys returns the current key, the next, and then those that verify older certificates.
func (s *Signer) PublicKeys(ctx context.Context) (jose.JSONWebKeySet, error) {
	keys, err := postgres.Read(ctx, s.db.Validation, func(ctx context.Context, db postgres.Querier) ([]jose.JSONWebKey, error) {
		rows, _ := db.Query(ctx, `SELECT id, public_key FROM (
				SELECT id, public_key, retired_at FROM signing_keys
				WHERE retired_at IS NULL OR greatest(retired_at + $1, signed_until) > now() - $2::interval
				UNION ALL SELECT id, public_key, 'infinity' FROM next_signing_key) k
			ORDER BY retired_at DESC NULLS FIRST`, usualLife, margin)
		return pgx.CollectRows(rows, func(row pgx.CollectableRow) (jose.JSONWebKey, error) {
			var id string
			var public []byte
			err := row.Scan(&id, &public)
			return jose.JSONWebKey{KeyID: id, Key: ed25519.PublicKey(public), Algorithm: string(jose.EdDSA), Use: "sig"}, err
		})
	})
	if err == nil && len(keys) == 0 {
		if err = s.Prepare(ctx); err == nil {
			return s.PublicKeys(ctx)
		}
	}
	return jose.JSONWebKeySet{Keys: keys}, err
}

// Rotate retires the current key, puts the next in its place, and makes a new next one.
func (s *Signer) Rotate(ctx context.Context) error {
	return pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		var retired string
		err := tx.QueryRow(ctx, `UPDATE signing_keys SET private_key = NULL, retired_at = now() WHERE retired_at IS NULL RETURNING id`).Scan(&retired)
		if errors.Is(err, pgx.ErrNoRows) { // there is none yet, or another rotation has just taken it
			return s.prepare(ctx, tx)
		}
		if err == nil {
			_, err = tx.Exec(ctx, `WITH next AS (DELETE FROM next_signing_key RETURNING id, public_key, private_key)
				INSERT INTO signing_keys (id, public_key, private_key) SELECT * FROM next`)
		}
		if err == nil {
			err = event.Record(ctx, tx, event.Event{Type: event.SigningKeyRotated, SubjectID: retired})
		}
		if err != nil {
			return err
		}
		return s.prepare(ctx, tx)
	})
}
