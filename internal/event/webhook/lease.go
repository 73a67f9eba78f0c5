package webhook

import (
	"context"
	"time"
)

const (
	// lease is how long a delivery stays with a replica that has frozen or died. Release
	// 3d409b0 takes none, and leaves its deliveries to River's rescuer, which needs over a minute.
	lease = 10 * time.Second
	// takeLease assigns a lease of $1 to a job.
	takeLease = `metadata = metadata || jsonb_build_object('leased_until', now() + $1)`
	// TendEvery is how often each replica calls Tend.
	TendEvery = 2 * time.Second
)

// Tend renews the leases of this replica's deliveries, and returns to the queue those
// whose lease has ended. It also returns the retries that are due, which River
// leaves to one leader, who may be the replica that froze.
func (s *Sender) Tend(ctx context.Context) error {
	if jobs, attempts := s.lanes.holding(); len(jobs) > 0 {
		_, err := s.store.db.Exec(ctx, `UPDATE river_job SET `+takeLease+` WHERE id = ANY(ARRAY(
			SELECT id FROM river_job
			WHERE id = ANY($2) AND state = 'running' AND attempt = ($3::int[])[array_position($2, id)] FOR UPDATE SKIP LOCKED))`,
			lease, jobs, attempts)
		if err != nil {
			return err
		}
	}
	_, err := s.store.db.Exec(ctx, `UPDATE river_job SET state = 'available' WHERE id = ANY(ARRAY(
		SELECT id FROM river_job
		WHERE state IN ('running', 'retryable') AND queue = 'default' AND priority = 1 AND scheduled_at <= now()
			AND (state = 'retryable' OR (metadata->>'leased_until')::timestamptz BETWEEN attempted_at AND now())
		LIMIT $1 FOR UPDATE SKIP LOCKED))`, workers)
	return err
}
