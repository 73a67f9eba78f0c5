package drift

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"keyward/internal/field/cursor"
)

// maxHolders bounds the sites that are shown for one domain.
const maxHolders = 100

// findDuplicates updates the duplicates table for the given claims. A claim is a production domain
// in the form in which sites are compared.
//
// Two syncs that add the same claim at once could each miss the other's site. To prevent that,
// every sync calls findDuplicates as its last step, and the table lock makes them run one after
// another.
func findDuplicates(ctx context.Context, tx pgx.Tx, claims []string) error {
	claims = slices.DeleteFunc(claims, func(claim string) bool { return claim == "" })
	if len(claims) == 0 {
		return nil
	}
	if _, err := tx.Exec(ctx, `LOCK duplicates IN SHARE ROW EXCLUSIVE MODE`); err != nil {
		return err
	}
	slices.Sort(claims)
	_, err := tx.Exec(ctx, `
		WITH checked AS (
			SELECT asked, (SELECT min(license_id) <> max(license_id) FROM sites WHERE claim = asked) IS TRUE AS twice
			FROM unnest($1::text[]) asked),
		resolved AS (DELETE FROM duplicates USING checked WHERE claim = asked AND NOT twice)
		INSERT INTO duplicates SELECT asked FROM checked WHERE twice ON CONFLICT DO NOTHING`, slices.Compact(claims))
	return err
}

// Duplicate is a production domain that several sites have.
type Duplicate struct {
	Domain  string
	Holders []Holder
}

// Holder is a site that has a duplicated domain, with the consumers that can see the site. The JSON
// names are those of the API.
type Holder struct {
	LicenseID   string   `json:"license_id"`
	Account     string   `json:"account"`
	ConsumerIDs []string `json:"consumer_ids"`
}

// Cursor returns the duplicate's position in a list.
func (d Duplicate) Cursor() cursor.Cursor { return cursor.Cursor{ID: d.Domain} }

// Duplicates returns a page of the duplicated domains, sorted by domain, as of each account's last
// sync.
func (r Reports) Duplicates(ctx context.Context, after cursor.Cursor, limit int) (cursor.Page[Duplicate], error) {
	rows, _ := r.db.Query(ctx, `
		SELECT claim, (SELECT json_agg(h) FROM (
			SELECT license_id, account, ARRAY(SELECT id FROM consumers WHERE account = s.account AND provider <> 'local' ORDER BY id) AS consumer_ids
			FROM sites s WHERE claim = d.claim ORDER BY license_id LIMIT $3) h)
		FROM duplicates d WHERE claim > $1 ORDER BY claim LIMIT $2`, after.ID, limit+1, maxHolders)
	found, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Duplicate])
	return cursor.Cut(found, limit, Duplicate.Cursor), err
}
