package local

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"keyward/internal/field/cursor"
	"keyward/internal/license"
	"keyward/internal/platform/postgres"
)

// MaxSifted is how many licenses and seats one page of a license.Part looks through.
const MaxSifted = 100_000

// SeatedAt implements license.Authority.
func (p Provider) SeatedAt(ctx context.Context, fingerprint string, limit int) ([]license.License, error) {
	return postgres.Read(ctx, p.db.Pool, func(ctx context.Context, db postgres.Querier) ([]license.License, error) {
		rows, _ := db.Query(ctx, `SELECT `+columns+` FROM activations a, LATERAL (SELECT * FROM licenses WHERE id = a.license_id LIMIT 1) l
			WHERE lower(a.fingerprint) = lower($2 COLLATE "C") AND l.consumer_id = $1 LIMIT (SELECT $3::int)`,
			p.consumerID, license.SeatName(fingerprint), limit)
		return pgx.CollectRows(rows, func(row pgx.CollectableRow) (license.License, error) { return scan(row) })
	})
}

// pageOfKeyEnd reads the index licenses_by_key_end. That has three letters, because a hyphen may be among the
// four characters that the dashboard shows.
func (p Provider) pageOfKeyEnd(q license.Query) (sql string, args []any) {
	w := postgres.Where{Args: []any{p.consumerID, q.KeyEnd}}
	const indexed = `(l.consumer_id || ' ' || right(key_letters(l.key), 3))`
	w.And(indexed + ` = (SELECT $1 || ' ' || right(key_letters($2), 3))`)
	w.And(`starts_with(reverse(key_letters(l.key)), reverse(key_letters($2)))`)
	return p.selectPage("licenses l", &w, q)
}

// hasPart is the condition for license.Part, whose pattern is the parameter.
const hasPart = `concat_ws(E'\x01', folded_name, folded_email, reference, array_to_string(domains, E'\x01')) ~ $%[1]d
	OR seats > 0 AND EXISTS (SELECT FROM activations WHERE license_id = l.id AND label <> '' AND label ~ $%[1]d OFFSET 0)`

// sift returns a page of the licenses that have q.Part. No index covers parts, so the page ends early after
// MaxSifted rows, and its Next continues from there.
func (p Provider) sift(ctx context.Context, q license.Query) (license.Page, error) {
	var w postgres.Where
	w.Seek("consumer_id", p.consumerID)
	newestFirst, args := w.NewestFirst(q.After, MaxSifted)
	args = append(args, q.Part.Pattern())
	// The license that reaches the bound is returned even if it does not match, to show where the search stopped.
	sql := fmt.Sprintf(`SELECT %s, matches, last FROM (
			SELECT * FROM (
				SELECT id, %s AS matches, sum(1 + seats) OVER (ROWS UNBOUNDED PRECEDING) >= %d AS last
				FROM (SELECT id, folded_name, folded_email, reference, domains, seats FROM licenses %s) l) sifted
			WHERE matches OR last LIMIT %d) found,
		LATERAL (SELECT * FROM licenses WHERE id = found.id LIMIT 1) l`,
		columns, fmt.Sprintf(hasPart, len(args)), MaxSifted, newestFirst, q.Limit+1)

	page, err := postgres.Read(ctx, p.db.Pool, func(ctx context.Context, db postgres.Querier) (cursor.Page[license.License], error) {
		rows, _ := db.Query(ctx, sql, args...)
		return postgres.CollectSifted(rows, q.Limit, scan, license.License.Cursor)
	})
	return license.Page{Page: page, Source: license.Source{Stale: postgres.ReadStandby(ctx)}}, err
}
