// Package local is the built-in provider: a whole license server on Postgres.
// Each consumer is an account of its own.
package local

import (
	"context"

	"keyward/internal/license"
	"keyward/internal/platform/postgres"
)

// Provider is the license.Authority of one consumer.
type Provider struct {
	db         *postgres.DB
	consumerID string
}

var _ license.Authority = Provider{}

// New returns the provider for a consumer's licenses.
func New(db *postgres.DB, consumerID string) Provider {
	return Provider{db: db, consumerID: consumerID}
}

// byKey is the condition for the license of consumer $1 that has the first existing key in the array $2.
// A license with exact_key is not found by a corrected key, which may have been meant for its twin.
// The condition never matches an id, because an id is not a secret and must not work as a key.
const byKey = ` l.consumer_id = $1 AND l.key = coalesce(
	(SELECT key FROM licenses WHERE consumer_id = $1 AND key = ($2::text[])[1]), ($2::text[])[2])
	AND (l.key = ($2::text[])[1] OR NOT l.exact_key) `

// matching returns the condition for the license with the given id or key. Its parameters are those of
// byKey.
func matching(ref string) string {
	if license.IsID(ref) {
		return ` l.consumer_id = $1 AND l.id = ($2::text[])[1] `
	}
	return byKey
}

// Get implements license.Provider.
func (p Provider) Get(ctx context.Context, ref string, _ bool) (license.License, license.Source, error) {
	l, err := postgres.Read(ctx, p.db.Pool, func(ctx context.Context, db postgres.Querier) (license.License, error) {
		return scan(db.QueryRow(ctx, `SELECT `+columns+` FROM licenses l WHERE`+matching(ref), p.consumerID, license.Spellings(ref)))
	})
	return l, license.Source{Stale: postgres.ReadStandby(ctx)}, err
}
