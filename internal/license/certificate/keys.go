package certificate

import (
	"context"
	"crypto/ed25519"
	"slices"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/jackc/pgx/v5"

	"keyward/internal/consumer"
	"keyward/internal/field"
	"keyward/internal/platform/batch"
	"keyward/internal/platform/memo"
	"keyward/internal/platform/postgres"
	"keyward/internal/platform/secret"
)

// PrivateKeys is where the private halves of signing keys are stored.
var PrivateKeys = secret.Column{Table: "signing_keys", Name: "private_key"}

// Signer keeps each consumer's signing keys in Postgres, so every replica uses the same ones.
//
// A consumer gets its keys when they are first needed, because `keyward consumer create` runs without
// ENCRYPTION_KEYS.
type Signer struct {
	db        *postgres.DB
	ring      secret.Keyring
	decrypted memo.Cache[*jwtKey]
	choices   *batch.Batcher[build, storedKey]
}

// NewSigner returns a signer that encrypts private keys with ring.
func NewSigner(db *postgres.DB, ring secret.Keyring) *Signer {
	s := &Signer{db: db, ring: ring, decrypted: memo.New[*jwtKey](maxDecryptedKeys)}
	s.choices = batch.New(s.chooseAll)
	return s
}

// State is a key's place in the rotation.
type State string

// The states, in the order in which a key passes through them.
const (
	// Next is published in advance, so that builds know the key before it signs.
	Next State = "next"
	// Current signs, unless a request names only other keys.
	Current State = "current"
	// Retired signs for builds that name the key and no newer one. The oldest key also signs downloads.
	Retired State = "retired"
)

// Key is the public part of a signing key.
type Key struct {
	ID     string
	State  State
	Public []byte
	// Original is set for a key that was published with the consumer's first key, so that every build knows it.
	Original bool
	// Shared is set if another consumer can sign with the key too, or has builds that trust the key.
	Shared    bool
	CreatedAt time.Time
	RetiredAt *time.Time
	// ListedUntil is set only for a key whose private half was erased, and which can therefore only verify.
	ListedUntil *time.Time
}

const (
	// listed is the condition for a row of signing_keys whose key may still sign or verify.
	listed = `(listed_until IS NULL OR listed_until > now())`
	// shared is the condition for a row k of signing_keys whose key another consumer can sign with, or which
	// another vendor's builds still trust.
	shared = `(EXISTS (SELECT FROM signing_keys other WHERE other.id = k.id AND other.consumer_id <> k.consumer_id AND other.private_key IS NOT NULL)
		OR EXISTS (SELECT FROM unexportable_keys WHERE id = k.id))`
	// sells is the condition for a row c of consumers that has a license or a plan, and may therefore have shipped builds.
	sells = `(EXISTS (SELECT FROM licenses WHERE consumer_id = c.id) OR EXISTS (SELECT FROM plans WHERE consumer_id = c.id))`
)

// Keys returns a consumer's current key, its next key, and then its retired keys, newest first.
func (s *Signer) Keys(ctx context.Context, consumerID string) ([]Key, error) {
	keys, err := postgres.Read(ctx, s.db.Validation, func(ctx context.Context, db postgres.Querier) ([]Key, error) {
		return readKeys(ctx, db, consumerID)
	})
	if err != nil || slices.ContainsFunc(keys, func(k Key) bool { return k.State == Next }) {
		return keys, err
	}
	// This read keeps a request for an unknown consumer from starting a transaction.
	var exists bool
	err = s.db.QueryRow(ctx, `SELECT EXISTS (SELECT FROM consumers WHERE id = $1)`, consumerID).Scan(&exists)
	if err != nil {
		return nil, err
	}
	if !exists {
		return nil, consumer.ErrNotFound
	}
	return s.makeKeys(ctx, consumerID)
}

// makeKeys gives a consumer the keys that it lacks, and returns all its keys.
func (s *Signer) makeKeys(ctx context.Context, consumerID string) ([]Key, error) {
	return s.change(ctx, consumerID, func(pgx.Tx) error { return nil })
}

func readKeys(ctx context.Context, db postgres.Querier, consumerID string) ([]Key, error) {
	rows, _ := db.Query(ctx, `SELECT id, state, public_key, original, `+shared+`, created_at, retired_at, listed_until
		FROM signing_keys k WHERE consumer_id = $1 AND `+listed+` ORDER BY state = 'current' DESC, generation DESC`, consumerID)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Key])
}

// KeySet returns the keys in the form of RFC 7517.
func KeySet(keys []Key) jose.JSONWebKeySet {
	var set jose.JSONWebKeySet
	for _, k := range keys {
		set.Keys = append(set.Keys, jose.JSONWebKey{KeyID: k.ID, Key: ed25519.PublicKey(k.Public), Algorithm: string(jose.EdDSA), Use: "sig"})
	}
	return set
}

// change runs edit in a transaction, and returns the consumer's keys as they then are. The consumer has a
// current key and a next key when edit starts. Its row is locked, so that changes of its keys take turns.
func (s *Signer) change(ctx context.Context, consumerID string, edit func(pgx.Tx) error) ([]Key, error) {
	var keys []Key
	err := pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		locked, err := tx.Exec(ctx, `SELECT FROM consumers WHERE id = $1 FOR NO KEY UPDATE`, consumerID)
		if err != nil {
			return err
		}
		if locked.RowsAffected() == 0 {
			return consumer.ErrNotFound
		}
		if err := s.addMissingKeys(ctx, tx, consumerID); err != nil {
			return err
		}
		if err := edit(tx); err != nil {
			return err
		}
		keys, err = readKeys(ctx, tx, consumerID)
		return err
	})
	return keys, err
}

// addMissingKeys gives each of the consumers a current key and a next key, where it lacks them. The
// consumers' rows must be locked.
func (s *Signer) addMissingKeys(ctx context.Context, tx pgx.Tx, consumerIDs ...string) error {
	var owners, states, ids []string
	var publicKeys, privateKeys [][]byte
	for _, consumerID := range consumerIDs {
		for _, state := range []State{Current, Next} {
			public, private, err := ed25519.GenerateKey(nil)
			if err != nil {
				return err
			}
			id := field.NewID("sig_")
			owners = append(owners, consumerID)
			states = append(states, string(state))
			ids = append(ids, id)
			publicKeys = append(publicKeys, public)
			privateKeys = append(privateKeys, s.ring.Seal(id, private.Seed()))
		}
	}
	_, err := tx.Exec(ctx, `
		INSERT INTO signing_keys (consumer_id, state, id, public_key, private_key, generation, original)
		SELECT made.*, coalesce(newest, 0) + CASE state WHEN 'current' THEN 1 ELSE 2 END, newest IS NULL
		FROM unnest($1::text[], $2::text[], $3::text[], $4::bytea[], $5::bytea[]) made (consumer_id, state, id, public_key, private_key),
			LATERAL (SELECT max(generation) AS newest FROM signing_keys WHERE consumer_id = made.consumer_id) existing
		ON CONFLICT (consumer_id, state) WHERE state <> 'retired' DO NOTHING`, owners, states, ids, publicKeys, privateKeys)
	return err
}
