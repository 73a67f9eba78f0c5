package local

import (
	"context"
	"fmt"
	"time"

	"keyward/internal/platform/postgres"
)

// Postgres works out a license's status on each read, by its own clock, so that all replicas
// agree and lists can filter on it. These expressions repeat license.Terms.StatusAt and
// InGraceAt, and TestSQLAgreesWithGoOnExpiry compares them.
const (
	// endsAt is when a license becomes expired. The tally triggers and three indexes spell it out too, and
	// must change with it: licenses_by_status, licenses_to_mark_expired and licenses_expired.
	endsAt  = `coalesce(l.grace_until, l.expires_at)`
	status  = `CASE WHEN l.suspended THEN 'suspended' WHEN ` + endsAt + ` <= now() THEN 'expired' ELSE 'active' END`
	inGrace = `coalesce(NOT l.suspended AND l.expires_at <= now() AND l.grace_until > now(), false)`
)

const (
	// An index cannot read the clock, so it holds indexedStatus: the status at the time in status_as_of.
	indexedStatus = `CASE WHEN l.suspended THEN 'suspended' WHEN ` + endsAt + ` <= l.status_as_of THEN 'expired' ELSE 'active' END`
	// newlyExpired matches the licenses that have expired since status_as_of, which the index still
	// has as active. The subqueries hide the bounds, so the planner assumes, rightly, that there are few.
	newlyExpired = endsAt + ` > l.status_as_of AND ` + endsAt + ` BETWEEN (SELECT timestamptz '-infinity') AND (SELECT now())`
)

// MarkExpiredEvery is how often MarkExpired should run.
const MarkExpiredEvery = 5 * time.Second

// markBatch keeps the locks on licenses short.
const markBatch = 500

// MarkExpired brings the index of statuses up to date. Lists are right without it, but
// they get slower, because they read every license that has expired and is not yet marked.
func MarkExpired(ctx context.Context, db postgres.Querier) error {
	for {
		tag, err := db.Exec(ctx, `UPDATE licenses SET status_as_of = now() WHERE id = ANY(ARRAY(
			SELECT id FROM licenses l WHERE `+newlyExpired+` ORDER BY `+endsAt+` LIMIT (SELECT $1::int) FOR NO KEY UPDATE SKIP LOCKED))`, markBatch)
		if err != nil {
			return fmt.Errorf("mark expired licenses: %w", err)
		}
		if tag.RowsAffected() < markBatch {
			return nil
		}
	}
}
