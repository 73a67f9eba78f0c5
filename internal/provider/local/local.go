// Package local is the built-in provider: a whole license server on Postgres.
// Each consumer is an account of its own.
package local

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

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

const columns = `l.id, l.key, l.name, l.domains, l.created_at, ` + status + `,
	l.expires_at, l.max_activations, l.entitlements, l.reference, l.metadata, l.revision`

func scan(row pgx.Row) (l license.License, revision int64, err error) {
	t := &license.Terms{}
	err = row.Scan(&l.ID, &l.Key, &l.Name, &l.Domains, &l.CreatedAt, &t.Status,
		&t.ExpiresAt, &t.MaxActivations, &t.Entitlements, &t.Reference, (*[]byte)(&t.Metadata), &revision)
	if errors.Is(err, pgx.ErrNoRows) {
		err = license.ErrNotFound
	}
	l.Terms = t
	return l, revision, err
}

// matching returns the condition for the license of consumer $1 with the id or key $2.
func matching(ref string) string {
	if license.IsID(ref) {
		return ` l.consumer_id = $1 AND l.id = $2 `
	}
	return byKey
}

// fold returns the form in which names are searched.
func fold(name string) string { return cases.Fold().String(norm.NFKC.String(name)) }

// Get implements license.Provider.
func (p Provider) Get(ctx context.Context, ref string, _ bool) (license.License, license.Source, error) {
	l, _, err := scan(p.db.QueryRow(ctx, `SELECT `+columns+` FROM licenses l WHERE`+matching(ref), p.consumerID, ref))
	return l, license.Source{}, err
}
