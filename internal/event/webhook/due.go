package webhook

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// insistOnIndexes leaves the planner no other choice, since a queue grows faster than its statistics.
func insistOnIndexes(ctx context.Context, tx pgx.Tx) error {
	_, err := tx.Exec(ctx, `SET LOCAL enable_seqscan = off; SET LOCAL enable_sort = off; SET LOCAL jit = off`)
	return err
}

// findDue returns the webhooks that have a delivery due, in random order, so that
// none is always last. It reads one index entry for each, whatever its backlog.
// A webhook that was deleted is among them until its deliveries have been dropped.
func findDue(ctx context.Context, tx pgx.Tx) ([]route, error) {
	if err := insistOnIndexes(ctx, tx); err != nil {
		return nil, err
	}
	rows, _ := tx.Query(ctx, `
		WITH RECURSIVE heads (id, due_at) AS (
			SELECT '', 'infinity'::timestamptz
			UNION ALL
			SELECT next.* FROM heads, LATERAL (
				SELECT args->>'webhook_id', scheduled_at FROM river_job
				WHERE state = 'available' AND args->>'webhook_id' > heads.id ORDER BY 1, 2 LIMIT 1) next)
		SELECT heads.id, coalesce(consumer_id, ''), coalesce(url, heads.id)
		FROM heads LEFT JOIN LATERAL (SELECT * FROM webhooks WHERE id = heads.id LIMIT 1) w ON true
		WHERE greatest(due_at, paused_until) <= now() ORDER BY random() LIMIT $1`, 2*workers)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (r route, err error) {
		err = row.Scan(&r.webhookID, &r.consumerID, &r.url)
		return r, err
	})
}

// claimDue leases up to room[i] of the oldest deliveries of webhooks[i], and marks them as running as River would.
func claimDue(ctx context.Context, tx pgx.Tx, webhooks []route, room []int, replica string) ([]claim, error) {
	if len(webhooks) == 0 {
		return nil, nil
	}
	ids := make([]string, len(webhooks))
	for i, w := range webhooks {
		ids[i] = w.webhookID
	}
	rows, _ := tx.Query(ctx, `
		UPDATE river_job SET state = 'running', attempt = attempt + 1, attempted_at = now(), attempted_by = ARRAY[$4::text], `+takeLease+`
		WHERE id = ANY(ARRAY(
			SELECT oldest.id FROM unnest($2::text[], $3::int[]) w (id, room), LATERAL (
				SELECT id FROM river_job WHERE state = 'available' AND args->>'webhook_id' = w.id AND scheduled_at <= now()
				ORDER BY scheduled_at LIMIT w.room FOR UPDATE SKIP LOCKED) oldest))
		RETURNING id, attempt, array_position($2, args->>'webhook_id') - 1`, lease, ids, room, replica)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (c claim, err error) {
		var i int
		err = row.Scan(&c.job, &c.attempt, &i)
		c.route = webhooks[i]
		return c, err
	})
}
