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

// PrivateKeys is where signing keys are stored.
var PrivateKeys = secret.Column{Table: "signing_keys", Name: "private_key"}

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

// NewSigner returns a signer that makes its first key when one is needed.
func NewSigner(db *postgres.DB, ring secret.Keyring) *Signer { return &Signer{db: db, ring: ring} }

// add makes a key current, unless there already is one.
func (s *Signer) add(ctx context.Context, db postgres.Querier) error {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return err
	}
	id := field.NewID("sig_")
	_, err = db.Exec(ctx, `INSERT INTO signing_keys (id, public_key, private_key) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
		id, []byte(public), s.ring.Seal(id, private.Seed()))
	return err
}

func (s *Signer) current(ctx context.Context) (jose.JSONWebKey, error) {
	var id string
	var sealed []byte
	err := s.db.Validation.QueryRow(ctx, `SELECT id, private_key FROM signing_keys WHERE retired_at IS NULL`).Scan(&id, &sealed)
	if errors.Is(err, pgx.ErrNoRows) {
		if err = s.add(ctx, s.db); err == nil {
			return s.current(ctx)
		}
	}
	if err != nil {
		return jose.JSONWebKey{}, err
	}
	seed, err := s.ring.Open(id, sealed)
	if err != nil {
		return jose.JSONWebKey{}, fmt.Errorf("signing key %s: %w", id, err)
	}
	return jose.JSONWebKey{KeyID: id, Key: ed25519.NewKeyFromSeed(seed)}, nil
}

// keepPublic records that a key has signed for longer than usual.
func (s *Signer) keepPublic(ctx context.Context, keyID string, until time.Time) error {
	_, err := s.db.Exec(ctx, `UPDATE signing_keys SET signed_until = $2::timestamptz + $3
		WHERE id = $1 AND (signed_until IS NULL OR signed_until < $2)`, keyID, until, margin)
	return err
}

// PublicKeys returns the keys that verify every unexpired certificate, the
// current one first. A vendor may need it before the first is issued.
func (s *Signer) PublicKeys(ctx context.Context) (jose.JSONWebKeySet, error) {
	rows, _ := s.db.Validation.Query(ctx, `SELECT id, public_key FROM signing_keys
		WHERE retired_at IS NULL OR greatest(retired_at + $1, signed_until) > now() - $2::interval
		ORDER BY retired_at DESC NULLS FIRST`, usualLife, margin)
	keys, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (jose.JSONWebKey, error) {
		var id string
		var public []byte
		err := row.Scan(&id, &public)
		return jose.JSONWebKey{KeyID: id, Key: ed25519.PublicKey(public), Algorithm: string(jose.EdDSA), Use: "sig"}, err
	})
	if err == nil && len(keys) == 0 {
		if err = s.add(ctx, s.db); err == nil {
			return s.PublicKeys(ctx)
		}
	}
	return jose.JSONWebKeySet{Keys: keys}, err
}

// Rotate retires the current key and makes a new one.
func (s *Signer) Rotate(ctx context.Context) error {
	return pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		var retired string
		err := tx.QueryRow(ctx, `UPDATE signing_keys SET private_key = NULL, retired_at = now() WHERE retired_at IS NULL RETURNING id`).Scan(&retired)
		if err == nil {
			err = event.Record(ctx, tx, event.Event{Type: event.SigningKeyRotated, SubjectID: retired})
		}
		if err != nil && !errors.Is(err, pgx.ErrNoRows) {
			return err
		}
		return s.add(ctx, tx)
	})
}
