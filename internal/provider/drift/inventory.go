package drift

import (
	"cmp"
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/fault"
	"keyward/internal/platform/postgres"
)

// The days that an inventory has if its start is left out, and the most.
const usualDays, maxDays = 31, 1000

// Reports reads what the syncs have found.
type Reports struct{ db *postgres.DB }

// NewReports returns the reports in a database.
func NewReports(db *postgres.DB) Reports { return Reports{db: db} }

// Day is the sites of a consumer's account on one day in UTC.
type Day struct {
	Date time.Time
	// Count is the last number that was seen, and Peak the highest.
	Count, Peak int
}

// addCounts takes counts in order of time. A place that has come free lets the cap be reported again.
func addCounts(ctx context.Context, tx pgx.Tx, consumerID string, counts []count) error {
	times, numbers := make([]time.Time, len(counts)), make([]int, len(counts))
	for i, c := range counts {
		times[i], numbers[i] = c.at, c.sites
	}
	_, err := tx.Exec(ctx, `
		WITH freed AS (UPDATE consumers SET cap_reached_at = NULL WHERE id = $1 AND max_licenses > $4 AND cap_reached_at < $5::timestamptz - interval '1 hour')
		INSERT INTO inventory AS i SELECT id, (at AT TIME ZONE 'UTC')::date, (array_agg(n ORDER BY place DESC))[1], max(n)
		FROM consumers, unnest($2::timestamptz[], $3::int[]) WITH ORDINALITY c (at, n, place) WHERE id = $1 GROUP BY 1, 2
		ON CONFLICT (consumer_id, day) DO UPDATE SET count = excluded.count, peak = greatest(i.peak, excluded.peak)`,
		consumerID, times, numbers, numbers[len(numbers)-1], times[len(times)-1])
	return err
}

// Inventory returns the days from one to another, oldest first, but for those on which
// nothing was counted. A zero to is today, and a zero from a month before it.
func (r Reports) Inventory(ctx context.Context, consumerID string, from, to time.Time) ([]Day, error) {
	to = cmp.Or(to, time.Now().UTC().Truncate(24*time.Hour))
	if from = cmp.Or(from, to.AddDate(0, 0, 1-usualDays)); from.After(to) || !from.AddDate(0, 0, maxDays).After(to) {
		return nil, fault.Invalid("from", "must be no later than to, and span at most 1000 days with it")
	}
	rows, _ := r.db.Query(ctx, `SELECT day, count, peak FROM inventory WHERE consumer_id = $1 AND day BETWEEN $2 AND $3 ORDER BY day`, consumerID, from, to)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Day])
}
