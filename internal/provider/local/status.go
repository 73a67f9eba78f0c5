package local

import (
	"context"
	"fmt"
	"time"

	"keyward/internal/platform/postgres"
)

// ends is when a license turns expired. Three indexes spell it out too, and must
// change with it: licenses_by_status, licenses_to_judge and licenses_expired.
const ends = `coalesce(l.grace_until, l.expires_at)`

const (
	// status is judged on each read by the database's clock, so replicas agree.
	status = `CASE WHEN l.suspended THEN 'suspended' WHEN ` + ends + ` <= now() THEN 'expired' ELSE 'active' END`
	// judgedStatus is what an index can hold. It differs from status only for the misjudged.
	judgedStatus = `CASE WHEN l.suspended THEN 'suspended' WHEN ` + ends + ` <= l.judged_at THEN 'expired' ELSE 'active' END`
	// misjudged are the licenses that have expired since they were last judged. The
	// planner rightly takes a range with hidden bounds to hold few of them.
	misjudged = ends + ` > l.judged_at AND ` + ends + ` BETWEEN (SELECT timestamptz '-infinity') AND (SELECT now())`
)

// MarkExpiredEvery is how often MarkExpired should run.
const MarkExpiredEvery = 5 * time.Second

// judgeBatch keeps the locks on licenses short.
const judgeBatch = 500

// MarkExpired moves the licenses that have expired to their place in the index
// of statuses. Lists are right without it, but read each of those that it has not moved.
func MarkExpired(ctx context.Context, db postgres.Querier) error {
	for {
		tag, err := db.Exec(ctx, `UPDATE licenses SET judged_at = now() WHERE id = ANY(ARRAY(
			SELECT id FROM licenses l WHERE `+misjudged+` ORDER BY `+ends+` LIMIT (SELECT $1::int) FOR NO KEY UPDATE SKIP LOCKED))`, judgeBatch)
		if err != nil {
			return fmt.Errorf("mark expired licenses: %w", err)
		}
		if tag.RowsAffected() < judgeBatch {
			return nil
		}
	}
}
