// Package local is the built-in provider: a whole license server on Postgres.
// Each consumer is an account of its own.
package local

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"keyward/internal/field/cursor"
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

// status is judged on each read by the database's clock, so replicas agree.
const status = `CASE WHEN l.suspended THEN 'suspended' WHEN l.expires_at <= now() THEN 'expired' ELSE 'active' END`

// hasStatus says the same in a form that indexes can serve.
var hasStatus = map[license.Status]string{
	license.Suspended: "suspended",
	license.Expired:   "NOT suspended AND expires_at <= now()",
	license.Active:    "NOT suspended AND (expires_at IS NULL OR expires_at > now())",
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

// List implements license.Provider.
func (p Provider) List(ctx context.Context, q license.Query) (license.Page, error) {
	var w postgres.Where
	w.And("consumer_id = %s", p.consumerID)
	w.Filter("domains @> ARRAY[%s]", q.Domain)
	w.Filter("domains @> ARRAY[%[1]s] AND domains[1] = %[1]s", q.ProductionDomain)
	w.Filter("reference = %s", q.Reference)
	w.Filter("strpos(folded_name, %s) > 0", fold(q.Search))
	if q.Status != "" {
		w.And(hasStatus[q.Status])
	}
	// A filter may match one row or all, so it is planned for its value.
	var mode []any
	if len(w.Args) > 1 || q.Status != "" {
		mode = []any{pgx.QueryExecModeCacheDescribe}
	}
	clauses, args := w.NewestFirst(q.After, q.Limit)
	rows, _ := p.db.Query(ctx, `SELECT `+columns+` FROM licenses l`+clauses, append(mode, args...)...)

	version := sha256.New()
	found, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (license.License, error) {
		l, revision, err := scan(row)
		fmt.Fprintln(version, l.ID, revision, l.Terms.Status)
		return l, err
	})
	return license.Page{
		Page:    cursor.Cut(found, q.Limit, license.License.Cursor),
		Version: hex.EncodeToString(version.Sum(nil)[:16]),
	}, err
}
