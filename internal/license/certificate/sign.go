package certificate

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"

	"keyward/internal/consumer"
	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/platform/postgres"
)

const (
	maxKnownKeys     = 16
	maxDecryptedKeys = 10_000
)

// KnownKeys are the ids of the public keys that a build has. A build may name none.
type KnownKeys []string

// Check returns the error for a list that is too long, or has something that cannot be a key's id.
func (known KnownKeys) Check() error {
	if len(known) > maxKnownKeys {
		return fault.Invalid("known_keys", fmt.Sprintf("must name at most %d keys; send the first of the public keys", maxKnownKeys))
	}
	for _, id := range known {
		if id == "" || len(id) > field.MaxName || !field.Visible(id) {
			return fault.Invalid("known_keys", "must be the kid of each key: 1 to 255 visible ASCII characters")
		}
	}
	return nil
}

// storedKey is the key that was chosen to sign. Its id is nil if the consumer has no keys yet.
type storedKey struct {
	id             *string
	public, sealed []byte
}

// chooseKey prefers the newest known key that is current or retired, then the next key if it is known, and
// then the current key.
const chooseKey = `
	SELECT k.id, k.public_key, k.private_key FROM consumers c LEFT JOIN LATERAL (
		SELECT id, public_key, private_key FROM signing_keys
		WHERE consumer_id = c.id AND private_key IS NOT NULL AND (state = 'current' OR id = ANY($2))
		ORDER BY id = ANY($2) DESC, state = 'next', generation DESC LIMIT 1) k ON true
	WHERE c.id = $1`

// keyFor returns the key that signs for a build. It asks Postgres every time, so that a withdrawal holds
// from the next request on. Only the decryption is cached.
func (s *Signer) keyFor(ctx context.Context, consumerID string, known KnownKeys) (jose.Signer, error) {
	k, err := postgres.Read(ctx, s.db.Validation, func(ctx context.Context, db postgres.Querier) (k storedKey, err error) {
		err = db.QueryRow(ctx, chooseKey, consumerID, []string(known)).Scan(&k.id, &k.public, &k.sealed)
		return k, err
	})
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, consumer.ErrNotFound
	}
	if err != nil {
		return nil, err
	}
	if k.id == nil {
		if _, err := s.makeKeys(ctx, consumerID); err != nil {
			return nil, err
		}
		return s.keyFor(ctx, consumerID, known)
	}

	// An imported identity chooses its own kids, so the kid alone might name another consumer's key.
	name := *k.id + string(k.public)
	if key, ok := s.decrypted.Get(name); ok {
		return key, nil
	}
	seed, err := s.ring.Open(*k.id, k.sealed)
	if err != nil {
		return nil, fmt.Errorf("signing key %s: %w", *k.id, err)
	}
	private := jose.JSONWebKey{KeyID: *k.id, Key: ed25519.NewKeyFromSeed(seed)}
	key, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.EdDSA, Key: private}, new(jose.SignerOptions).WithType("JWT"))
	if err != nil {
		return nil, err
	}
	s.decrypted.Set(name, key, 1)
	return key, nil
}

// sign returns the claims as a compact JWT.
func sign[Claims claims | refusalClaims](key jose.Signer, c Claims) (string, error) {
	payload, err := json.Marshal(c, json.Deterministic(true))
	if err != nil {
		return "", err
	}
	signed, err := key.Sign(payload)
	if err != nil {
		return "", err
	}
	return signed.CompactSerialize()
}
