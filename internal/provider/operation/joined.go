package operation

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/field/cursor"
	"keyward/internal/license"
)

// sampleSize is how many of an account's licenses are compared with other accounts'. They are the
// oldest, so a license stays in the sample for as long as it exists.
const sampleSize = 100

// sameAccount is the SQL for an array of account $1 and every account that is joined with it.
const sameAccount = `ARRAY(WITH RECURSIVE same (member) AS (
	SELECT $1::text COLLATE "C" UNION SELECT j.other FROM joined_accounts j JOIN same ON j.account = member)
	SELECT member FROM same ORDER BY member)`

// Listed joins an account with every other that has listed or bought one of these licenses. Two
// such accounts are two tokens of one user, so they share their claims and count toward one cap.
func (h History) Listed(ctx context.Context, account string, licenses iter.Seq[license.License]) error {
	var all []cursor.Cursor
	for l := range licenses {
		all = append(all, l.Cursor())
	}
	if len(all) == 0 {
		return nil
	}
	slices.SortFunc(all, func(a, b cursor.Cursor) int { return cmp.Or(cmp.Compare(a.Micros, b.Micros), cmp.Compare(a.ID, b.ID)) })
	var sample []string
	for _, c := range all[:min(sampleSize, len(all))] {
		sample = append(sample, c.ID)
	}
	// The sample is committed before the others are read. Of two accounts that list at the same
	// moment, at least one therefore sees the other.
	_, err := h.db.Exec(ctx, `
		WITH outdated AS (DELETE FROM account_samples WHERE ctid = ANY(ARRAY(
			SELECT ctid FROM account_samples WHERE account = $1 AND license_id <> ALL($2) FOR UPDATE SKIP LOCKED)))
		INSERT INTO account_samples SELECT $1, id FROM unnest($2::text[]) id ORDER BY id ON CONFLICT DO NOTHING`, account, sample)
	if err != nil {
		return err
	}
	// The lateral join keeps the planner to index probes, however many accounts there are.
	_, err = h.db.Exec(ctx, `
		INSERT INTO joined_accounts SELECT DISTINCT pair.* FROM unnest($2::text[]) sample (id), LATERAL (
			SELECT account FROM account_samples WHERE license_id = sample.id
			UNION SELECT account FROM operations WHERE license_id = sample.id AND state = 'succeeded' AND kind = 'create'
		) o, LATERAL (VALUES ($1, o.account), (o.account, $1)) pair
		WHERE o.account <> $1 ORDER BY 1, 2 ON CONFLICT DO NOTHING`, account, sample)
	return err
}

// lockAccount makes the creates of an account, and of those joined with it, pass one at a time.
func lockAccount(ctx context.Context, tx pgx.Tx, account string) error {
	_, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtextextended(member, 0)) FROM unnest(`+sameAccount+`) member`, account)
	return err
}

// checkJoinedClaims refuses op if a joined account may have taken its claim, in a write that the
// listing which began at listedAt cannot be relied on to show. Within one account, a unique index
// does that job. A lock on the claim makes the second of two such writes see the first.
func checkJoinedClaims(ctx context.Context, tx pgx.Tx, op Operation, listedAt time.Time) error {
	if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtextextended('claim ' || $1, 0))`, op.claim); err != nil {
		return err
	}
	var taken bool
	err := tx.QueryRow(ctx, `
		SELECT EXISTS (SELECT FROM unnest(`+sameAccount+`) member WHERE member <> $1 AND (
			EXISTS (SELECT FROM operations WHERE account = member AND claim = $2 AND finished_at IS NULL AND state NOT IN ('queued', 'checking'))
			OR EXISTS (SELECT FROM operations o
				WHERE account = member AND claim = $2 AND license_id <> $3 AND state = 'succeeded' AND finished_at >= clock_timestamp() - $4::interval
					AND NOT EXISTS (SELECT FROM operations later WHERE later.license_id = o.license_id AND later.state = 'succeeded'
						AND later.finished_at > o.finished_at AND (later.kind = 'delete' OR later.claim IS NOT NULL)))))`,
		op.account, op.claim, op.LicenseID, time.Since(listedAt)+skew).Scan(&taken)
	if err == nil && taken {
		return errPending(op, Operation{})
	}
	return err
}
