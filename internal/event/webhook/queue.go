package webhook

import (
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"keyward/internal/platform/postgres"
)

// The queue is the table webhook_deliveries, to which event.Record adds rows.
//
// A replica claims a delivery by giving it a new lease id and moving its due time
// to the end of the lease. If the replica freezes or dies, the delivery falls due
// again and another replica claims it. Every later write checks the lease id, so
// a replica that wakes up cannot change a delivery that it has lost.

// leaseDuration is how long a delivery stays with a replica that has frozen or died.
const leaseDuration = 10 * time.Second

// target is a webhook with the consumer and the URL whose limits its deliveries count against.
type target struct {
	webhookID  string
	consumerID string
	// url starts with the consumer's id if the consumer added the webhook itself.
	// Otherwise a consumer could use up the limits of someone else's URL.
	url string
}

// claim is a delivery that this replica has leased.
type claim struct {
	target
	id      int64
	lease   uuid.UUID
	eventID string
	// attempts is how many attempts had failed before this claim.
	attempts int
}

// outcome is what is to become of a claimed delivery.
type outcome struct {
	claim claim
	// done means that the delivery leaves the queue. The other fields then do not matter.
	done bool
	// failed means that the delivery has used up an attempt.
	failed bool
	// delay is the time until the delivery is due again.
	delay time.Duration
}

// inQueueTx runs a transaction in which Postgres must use the queue's indexes. The
// queue is usually empty and can grow faster than its statistics, so the planner
// would otherwise read a whole backlog for each statement.
func inQueueTx(ctx context.Context, db *postgres.DB, do func(pgx.Tx) error) error {
	return pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `SET LOCAL enable_seqscan = off; SET LOCAL enable_sort = off; SET LOCAL jit = off`); err != nil {
			return err
		}
		return do(tx)
	})
}

// findDue returns the webhooks that have a delivery due and are neither paused nor held. The
// order is random, so that no webhook is always last. A deleted webhook is
// included until its deliveries have been dropped.
//
// The recursive query jumps from one webhook's earliest delivery to the next
// webhook's, so it reads one index entry for each webhook, whatever the backlog.
func findDue(ctx context.Context, tx pgx.Tx) ([]target, error) {
	rows, _ := tx.Query(ctx, `
		WITH RECURSIVE earliest (webhook_id, due_at) AS (
			SELECT '' COLLATE "C", 'infinity'::timestamptz
			UNION ALL
			SELECT next.* FROM earliest, LATERAL (
				SELECT webhook_id, due_at FROM webhook_deliveries
				WHERE webhook_id > earliest.webhook_id ORDER BY webhook_id, due_at LIMIT 1) next)
		SELECT webhook_id, coalesce(consumer_id, ''),
			CASE WHEN token_id IS NULL THEN coalesce(url, webhook_id) ELSE consumer_id || ' ' || url END
		FROM earliest LEFT JOIN LATERAL (SELECT * FROM webhooks WHERE id = webhook_id LIMIT 1) webhooks ON true
		WHERE greatest(due_at, paused_until) <= now() AND `+held+` IS NOT TRUE ORDER BY random() LIMIT $1`, 2*maxWorkers)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (target, error) {
		var t target
		err := row.Scan(&t.webhookID, &t.consumerID, &t.url)
		return t, err
	})
}

// claimDue leases the oldest due deliveries of each webhook, at most limits[i] of them for webhooks[i].
func claimDue(ctx context.Context, tx pgx.Tx, webhooks []target, limits []int) ([]claim, error) {
	if len(webhooks) == 0 {
		return nil, nil
	}
	var webhookIDs []string
	byID := map[string]target{}
	for _, w := range webhooks {
		webhookIDs = append(webhookIDs, w.webhookID)
		byID[w.webhookID] = w
	}
	rows, _ := tx.Query(ctx, `
		UPDATE webhook_deliveries SET lease = gen_random_uuid(), due_at = now() + $3::interval
		WHERE id = ANY(ARRAY(
			SELECT oldest.id FROM unnest($1::text[], $2::int[]) w (id, max_claims), LATERAL (
				SELECT id FROM webhook_deliveries WHERE webhook_id = w.id AND due_at <= now()
				ORDER BY due_at LIMIT w.max_claims FOR UPDATE SKIP LOCKED) oldest))
		RETURNING id, lease, webhook_id, event_id, attempts`, webhookIDs, limits, leaseDuration)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (claim, error) {
		var c claim
		err := row.Scan(&c.id, &c.lease, &c.webhookID, &c.eventID, &c.attempts)
		c.target = byID[c.webhookID]
		return c, err
	})
}

// renewLeases extends the leases of the claims that no other replica has taken over.
func renewLeases(ctx context.Context, tx pgx.Tx, claims []claim) error {
	ids, leases := idsAndLeases(claims)
	_, err := tx.Exec(ctx, `
		UPDATE webhook_deliveries SET due_at = now() + $3::interval
		WHERE id = ANY(ARRAY(SELECT id FROM webhook_deliveries WHERE id = ANY($1) AND lease = ANY($2) FOR UPDATE SKIP LOCKED))`,
		ids, leases, leaseDuration)
	return err
}

// saveOutcomes deletes the deliveries that are done, and returns the others to the
// queue. Saving an outcome ends its lease, so saving it again changes nothing.
func saveOutcomes(ctx context.Context, tx pgx.Tx, outcomes []outcome) error {
	var done, requeued []claim
	var failed []bool
	var delays []time.Duration
	for _, o := range outcomes {
		if o.done {
			done = append(done, o.claim)
			continue
		}
		requeued = append(requeued, o.claim)
		failed = append(failed, o.failed)
		delays = append(delays, o.delay)
	}

	ids, leases := idsAndLeases(done)
	if _, err := tx.Exec(ctx, `DELETE FROM webhook_deliveries WHERE id = ANY($1) AND lease = ANY($2)`, ids, leases); err != nil {
		return err
	}
	ids, leases = idsAndLeases(requeued)
	_, err := tx.Exec(ctx, `
		UPDATE webhook_deliveries d SET lease = NULL, attempts = attempts + o.failed::int, due_at = now() + o.delay
		FROM unnest($2::uuid[], $3::boolean[], $4::interval[]) o (lease, failed, delay)
		WHERE d.id = ANY($1) AND d.lease = o.lease`, ids, leases, failed, delays)
	return err
}

func idsAndLeases(claims []claim) (ids []int64, leases []uuid.UUID) {
	for _, c := range claims {
		ids = append(ids, c.id)
		leases = append(leases, c.lease)
	}
	return ids, leases
}
