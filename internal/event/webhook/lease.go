package webhook

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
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

// Tend renews the leases of this replica's deliveries, and returns the overdue ones to the queue.
func (s *Sender) Tend(ctx context.Context) error {
	return pgx.BeginFunc(ctx, s.store.db, func(tx pgx.Tx) error {
		if err := insistOnIndexes(ctx, tx); err != nil {
			return err
		}
		if jobs, attempts := s.lanes.holding(); len(jobs) > 0 {
			if err := renew(ctx, tx, jobs, attempts); err != nil {
				return err
			}
		}
		return requeue(ctx, tx)
	})
}

func renew(ctx context.Context, tx pgx.Tx, jobs []int64, attempts []int) error {
	_, err := tx.Exec(ctx, `UPDATE river_job SET `+takeLease+` WHERE id = ANY(ARRAY(
		SELECT id FROM river_job
		WHERE id = ANY($2) AND state = 'running' AND attempt = ($3::int[])[array_position($2, id)] FOR UPDATE SKIP LOCKED))`,
		lease, jobs, attempts)
	return err
}

// requeue frees the deliveries whose lease has ended, and the retries that are due, which
// River leaves to one leader, who may be the replica that froze. Release 3d409b0 adds its
// name to attempted_by when it takes a job, so a lease beside two names is a leftover.
func requeue(ctx context.Context, tx pgx.Tx) error {
	_, err := tx.Exec(ctx, `UPDATE river_job SET state = 'available' WHERE id = ANY(ARRAY(
		SELECT id FROM river_job
		WHERE state IN ('running', 'retryable') AND queue = 'default' AND priority = 1 AND scheduled_at <= now()
			AND (state = 'retryable' OR (cardinality(attempted_by) = 1 AND (metadata->>'leased_until')::timestamptz <= now()))
		LIMIT $1 FOR UPDATE SKIP LOCKED))`, workers)
	return err
}
