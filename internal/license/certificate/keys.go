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

// A retired key must stay published until the certificates that it signed have expired, plus a margin for
// clocks. Every key stays for usualLife, so only a certificate that lasts longer is recorded, in
// signed_until.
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

// Prepare makes the current key and the next one, if they are missing. Making them in advance lets
// certificates be signed while only the read-only standby is up.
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
	// signedUntil is the time until which the key will stay published, or nil if usualLife is enough.
	signedUntil *time.Time
}

// keyUntil returns the current key, and the expiry that a certificate may have. That is normally until. If
// the primary is down, it cannot be recorded that the key must stay published for longer, so the expiry is
// cut to the time for which the key is sure to be published.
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
	publishedUntil := now.Add(usualLife)
	if k.signedUntil != nil && k.signedUntil.After(publishedUntil) {
		publishedUntil = *k.signedUntil
	}
	if until.After(publishedUntil) {
		_, err = s.db.Exec(ctx, `UPDATE signing_keys SET signed_until = greatest(signed_until, $2) WHERE id = $1`, k.id, until.Add(margin))
	}
	if postgres.Unavailable(err) {
		until = publishedUntil
		err = nil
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
		if errors.Is(err, pgx.ErrNoRows) { // There is no key yet, or another rotation has just retired it.
			return s.prepare(ctx, tx)
		}
		if err != nil {
			return err
		}
		_, err = tx.Exec(ctx, `WITH next AS (DELETE FROM next_signing_key RETURNING id, public_key, private_key)
			INSERT INTO signing_keys (id, public_key, private_key) SELECT * FROM next`)
		if err != nil {
			return err
		}
		if err := event.Record(ctx, tx, event.Event{Type: event.SigningKeyRotated, SubjectID: retired}); err != nil {
			return err
		}
		return s.prepare(ctx, tx)
	})
}
