package drift

import (
	"cmp"
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/fault"
	"keyward/internal/platform/postgres"
)

const (
	// usualDays is the number of days in an inventory whose start is left out.
	usualDays = 31
	// maxDays is the most days that one inventory may cover.
	maxDays = 1000
)

// Reports reads what the syncs have found.
type Reports struct {
	db    *postgres.DB
	every time.Duration
}

// NewReports returns a Reports that reads from db. every is the time between two syncs of an account,
// or 0 if there are none.
func NewReports(db *postgres.DB, every time.Duration) Reports { return Reports{db: db, every: every} }

// Day is the number of sites in a consumer's account on one day, in UTC.
type Day struct {
	Date time.Time
	// Count is the last number that was seen, and Peak the highest.
	Count, Peak int
}

// addCounts adds counts, which must be oldest first, to a consumer's daily inventory.
//
// If the account is now below the consumer's cap, and reached the cap over an hour ago, addCounts
// also clears cap_reached_at. Reaching the cap will then be reported again.
func addCounts(ctx context.Context, tx pgx.Tx, consumerID string, counts []count) error {
	times := make([]time.Time, len(counts))
	numbers := make([]int, len(counts))
	for i, c := range counts {
		times[i] = c.at
		numbers[i] = c.sites
	}
	_, err := tx.Exec(ctx, `
		WITH freed AS (UPDATE consumers SET cap_reached_at = NULL WHERE id = $1 AND max_licenses > $4 AND cap_reached_at < $5::timestamptz - interval '1 hour')
		INSERT INTO inventory AS i SELECT id, (at AT TIME ZONE 'UTC')::date, (array_agg(n ORDER BY ordinal DESC))[1], max(n)
		FROM consumers, unnest($2::timestamptz[], $3::int[]) WITH ORDINALITY c (at, n, ordinal) WHERE id = $1 GROUP BY 1, 2
		ON CONFLICT (consumer_id, day) DO UPDATE SET count = excluded.count, peak = greatest(i.peak, excluded.peak)`,
		consumerID, times, numbers, numbers[len(numbers)-1], times[len(times)-1])
	return err
}

// Inventory returns a consumer's days between from and to, inclusive and oldest first. Days on
// which nothing was counted are left out. If to is zero it is today, and if from is zero the
// inventory covers 31 days.
func (r Reports) Inventory(ctx context.Context, consumerID string, from, to time.Time) ([]Day, error) {
	to = cmp.Or(to, time.Now().UTC().Truncate(24*time.Hour))
	from = cmp.Or(from, to.AddDate(0, 0, 1-usualDays))
	if from.After(to) || !from.AddDate(0, 0, maxDays).After(to) {
		return nil, fault.Invalid("from", "must be no later than to, and span at most 1000 days with it")
	}
	rows, _ := r.db.Query(ctx, `SELECT day, count, peak FROM inventory WHERE consumer_id = $1 AND day BETWEEN $2 AND $3 ORDER BY day`, consumerID, from, to)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Day])
}
