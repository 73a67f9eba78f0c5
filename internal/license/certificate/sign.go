package certificate

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"keyward/internal/consumer"
	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/platform/batch"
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
	hasConsumer    bool
	onStandby      bool
}

// build names the software that asks for a signature. known has its KnownKeys, with spaces between them.
type build struct{ consumerID, known string }

// chooseKeys prefers the newest known key that is current or retired, then the next key if it is known, and
// then the current key. The arrays are in subqueries, so that Postgres keeps one plan for batches of any size.
const chooseKeys = `
	SELECT q.number - 1, k.id, k.public_key, k.private_key
	FROM unnest((SELECT $1::text[]), (SELECT $2::text[])) WITH ORDINALITY q (consumer_id, known, number),
		LATERAL (SELECT id, string_to_array(q.known, ' ') AS known FROM consumers WHERE id = q.consumer_id LIMIT 1) c
		LEFT JOIN LATERAL (
			SELECT id, public_key, private_key FROM signing_keys
			WHERE consumer_id = c.id AND private_key IS NOT NULL AND (state = 'current' OR id = ANY(c.known))
			ORDER BY id = ANY(c.known) DESC, state = 'next', generation DESC LIMIT 1) k ON true`

// chooseAll finds the keys for concurrent requests with one query.
func (s *Signer) chooseAll(ctx context.Context, builds []batch.Entry[build]) ([]storedKey, error) {
	consumers := batch.Column(builds, func(b build) string { return b.consumerID })
	known := batch.Column(builds, func(b build) string { return b.known })
	return postgres.Read(ctx, s.db.Validation, func(ctx context.Context, db postgres.Querier) ([]storedKey, error) {
		keys := make([]storedKey, len(builds))
		var index int
		k := storedKey{hasConsumer: true, onStandby: s.db.IsStandby(db)}
		rows, _ := db.Query(ctx, chooseKeys, consumers, known)
		_, err := pgx.ForEachRow(rows, []any{&index, &k.id, &k.public, &k.sealed}, func() error {
			keys[index] = k
			return nil
		})
		return keys, err
	})
}

// keyFor returns the key that signs for a build. It asks Postgres every time, so that a withdrawal holds
// from the next request on. Only the decryption is cached.
func (s *Signer) keyFor(ctx context.Context, consumerID string, known KnownKeys) (*jwtKey, error) {
	// Text that Postgres refuses would fail the query for every request in the batch.
	if !field.Visible(consumerID) {
		return nil, consumer.ErrNotFound
	}
	k, _, err := s.choices.Do(ctx, build{consumerID: consumerID, known: strings.Join(known, " ")})
	if err != nil {
		return nil, err
	}
	if !k.hasConsumer {
		return nil, consumer.ErrNotFound
	}
	if k.onStandby {
		postgres.NoteStandby(ctx)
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
	key, err := newJWTKey(*k.id, seed)
	if err != nil {
		return nil, err
	}
	s.decrypted.Set(name, key, 1)
	return key, nil
}
