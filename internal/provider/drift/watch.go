package drift

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
)

// Watch is how the syncs of one account are going.
type Watch struct {
	// Since is when the baseline was listed, and CheckedAt when the last sync listed the account. Both
	// are nil before the baseline.
	Since, CheckedAt *time.Time
	// FailingSince is nil unless the last sync failed. Failure is then that sync's error.
	FailingSince *time.Time
	Failure      string
}

// Every returns the time between two syncs of an account, or 0 if syncs are switched off.
func (r Reports) Every() time.Duration { return r.every }

// Watch returns how an account's syncs are going. It is zero before the first has ended.
func (r Reports) Watch(ctx context.Context, account string) (Watch, error) {
	rows, _ := r.db.Query(ctx, `SELECT watched_since, listed_at, failing_since, failure FROM syncs WHERE account = $1`, account)
	w, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[Watch])
	if errors.Is(err, pgx.ErrNoRows) {
		return Watch{}, nil
	}
	return w, err
}

// Failure is a consumer whose account failed its last sync.
type Failure struct {
	ConsumerID, ConsumerName string
	Since                    time.Time
	Detail                   string
}

// Failures returns the consumers whose account failed its last sync, by name. There are none while
// syncs are switched off.
func (r Reports) Failures(ctx context.Context) ([]Failure, error) {
	if r.every == 0 {
		return nil, nil
	}
	rows, _ := r.db.Query(ctx, `
		SELECT c.id, c.name, failing_since, failure FROM syncs JOIN consumers c USING (account)
		WHERE failing_since IS NOT NULL AND provider <> 'local' ORDER BY c.name`)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Failure])
}

// Excess is a consumer whose account has more licenses than its cap.
type Excess struct {
	ConsumerID, ConsumerName string
	Licenses, Cap            int
}

// Excesses returns the consumers that are over their cap, by name. It counts the last sync's list and
// Keyward's own writes since then, so there are none while syncs are switched off. A write that an admin
// settles late may be in that list already.
func (r Reports) Excesses(ctx context.Context) ([]Excess, error) {
	if r.every == 0 {
		return nil, nil
	}
	rows, _ := r.db.Query(ctx, `
		SELECT c.id, c.name, s.licenses + added, max_licenses FROM syncs s JOIN consumers c USING (account), LATERAL (
			SELECT count(*) FILTER (WHERE NOT listed AND NOT deleted) - count(*) FILTER (WHERE listed AND deleted) AS added FROM (
				SELECT bool_or(kind = 'delete') AS deleted,
					EXISTS (SELECT FROM sites WHERE account = s.account AND license_id = o.license_id) AS listed
				FROM operations o WHERE account = s.account AND state = 'succeeded' AND kind <> 'update' AND finished_at > s.listed_at
				GROUP BY license_id) written) since
		WHERE provider <> 'local' AND max_licenses IS NOT NULL AND s.licenses + added > max_licenses ORDER BY c.name`)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Excess])
}
