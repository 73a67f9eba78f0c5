// Package local is the built-in provider. It keeps licenses in Postgres, and
// each consumer is an account of its own.
package local

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"keyward/internal/cursor"
	"keyward/internal/license"
	"keyward/internal/postgres"
)

// Provider is the license.Provider of one consumer.
type Provider struct {
	db         *pgxpool.Pool
	consumerID string
}

// New returns the provider for a consumer's licenses.
func New(db *pgxpool.Pool, consumerID string) Provider {
	return Provider{db: db, consumerID: consumerID}
}

const columns = `l.id, l.key, l.name, l.domains, l.created_at, l.revision`

func scan(row pgx.Row) (l license.License, revision int64, err error) {
	err = row.Scan(&l.ID, &l.Key, &l.Name, &l.Domains, &l.CreatedAt, &revision)
	if errors.Is(err, pgx.ErrNoRows) {
		err = license.ErrNotFound
	}
	return l, revision, err
}

// matching returns the condition for the license of consumer $1 with the id or key $2.
func matching(ref string) string {
	if license.IsID(ref) {
		return ` l.consumer_id = $1 AND l.id = $2 `
	}
	return ` l.consumer_id = $1 AND l.key = $2 `
}

// Get implements license.Provider.
func (p Provider) Get(ctx context.Context, ref string, _ bool) (license.License, license.Source, error) {
	l, _, err := scan(p.db.QueryRow(ctx, `SELECT `+columns+` FROM licenses l WHERE`+matching(ref), p.consumerID, ref))
	return l, license.Source{}, err
}

// List implements license.Provider.
func (p Provider) List(ctx context.Context, q license.Query) (license.Page, error) {
	var w postgres.Where
	w.And("consumer_id = %s", p.consumerID)
	w.Filter("domains @> ARRAY[%s]", q.Domain)
	w.Filter("domains @> ARRAY[%[1]s] AND domains[1] = %[1]s", q.ProductionDomain)
	// A filter may match one row or all, so it is planned for its value.
	mode := pgx.QueryExecModeCacheStatement
	if len(w.Args) > 1 {
		mode = pgx.QueryExecModeCacheDescribe
	}
	if !q.After.IsZero() {
		w.And("(created_at, id) < (%s, %s)", q.After.Time(), q.After.ID)
	}
	rows, _ := p.db.Query(ctx, `SELECT `+columns+` FROM licenses l`+w.Page("created_at DESC, id DESC", q.Limit),
		append([]any{mode}, w.Args...)...)

	version := sha256.New()
	found, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (license.License, error) {
		l, revision, err := scan(row)
		fmt.Fprintln(version, l.ID, revision)
		return l, err
	})
	return license.Page{
		Page:    cursor.Cut(found, q.Limit, license.License.Cursor),
		Version: hex.EncodeToString(version.Sum(nil)[:16]),
	}, err
}
