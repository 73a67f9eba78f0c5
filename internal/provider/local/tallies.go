package local

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/platform/postgres"
)

const (
	// AddUpEvery is how often AddUp should run.
	AddUpEvery = 5 * time.Second
	addUpBatch = 10_000
)

// Tallies counts licenses without reading them. Triggers append each change, and AddUp sums those by day.
type Tallies struct{ db *postgres.DB }

// NewTallies returns the tallies in a database.
func NewTallies(db *postgres.DB) Tallies { return Tallies{db: db} }

// Day is a consumer's licenses on one day in UTC.
type Day struct {
	Date time.Time
	// Issued counts the licenses that were created that day, and Active those in good standing at its end.
	// Active goes by each license's present state: a license that is now suspended or deleted counts on no
	// day, and a renewed license counts on every day up to its new expiry.
	Issued, Active int
	// Trials counts the licenses that were issued on a trial plan, and Converted those that left trial plans.
	Trials, Converted int
}

// tallied has the tallies of consumer $1, with those that are not yet added up.
const tallied = `(SELECT * FROM tallies WHERE consumer_id = $1 UNION ALL SELECT * FROM tally_changes WHERE consumer_id = $1) t`

// Days returns the last days, up to today.
func (t Tallies) Days(ctx context.Context, consumerID string, days int) ([]Day, error) {
	rows, _ := t.db.Query(ctx, `
		WITH span AS (SELECT (now() AT TIME ZONE 'UTC')::date - ago AS day FROM generate_series(0, $2::int - 1) ago),
		counted AS ( -- what was active before the first day is put on that day
			SELECT measure, greatest(day, first) AS day, n FROM `+tallied+`, (SELECT min(day) AS first FROM span) s
			WHERE measure = 'active' OR day >= first)
		SELECT day, coalesce(sum(n) FILTER (WHERE measure = 'issued'), 0)::bigint,
			coalesce(sum(sum(n) FILTER (WHERE measure = 'active')) OVER (ORDER BY day), 0)::bigint,
			coalesce(sum(n) FILTER (WHERE measure = 'trials'), 0)::bigint, coalesce(sum(n) FILTER (WHERE measure = 'converted'), 0)::bigint
		FROM span LEFT JOIN counted USING (day) GROUP BY day ORDER BY day`, consumerID, days)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Day])
}

// OnPlans returns how many licenses are on each of the plans, in their order.
func (t Tallies) OnPlans(ctx context.Context, consumerID string, planIDs ...string) ([]int, error) {
	rows, _ := t.db.Query(ctx, `SELECT (SELECT coalesce(sum(n), 0)::bigint FROM `+tallied+` WHERE measure = p.id)
		FROM unnest($2::text[]) WITH ORDINALITY p (id, number) ORDER BY number`, consumerID, planIDs)
	return pgx.CollectRows(rows, pgx.RowTo[int])
}

// AddUp moves the appended changes into the daily sums. The counts are right without it, but get slower to
// read.
func (t Tallies) AddUp(ctx context.Context) error {
	for {
		var moved int
		err := t.db.QueryRow(ctx, `
			WITH moved AS (
				DELETE FROM tally_changes WHERE (SELECT pg_try_advisory_xact_lock('tallies'::regclass::int, 0))
					AND ctid = ANY(ARRAY(SELECT ctid FROM tally_changes LIMIT $1)) RETURNING *),
			added AS (
				INSERT INTO tallies AS t SELECT consumer_id, measure, day, sum(n) FROM moved
				WHERE consumer_id IN (SELECT id FROM consumers WHERE id IN (SELECT consumer_id FROM moved) FOR KEY SHARE) GROUP BY 1, 2, 3
				ON CONFLICT (consumer_id, measure, day) DO UPDATE SET n = t.n + excluded.n)
			SELECT count(*) FROM moved`, addUpBatch).Scan(&moved)
		if err != nil {
			return fmt.Errorf("add up tallies: %w", err)
		}
		if moved < addUpBatch {
			return nil
		}
	}
}
