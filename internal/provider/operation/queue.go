package operation

import (
	"context"
	"crypto/rand"
	"errors"

	"github.com/jackc/pgx/v5"

	"keyward/internal/event"
	"keyward/internal/fault"
	"keyward/internal/idempotency/keystore"
	"keyward/internal/license"
)

// maxWaiting is the most accepted writes that a consumer may have unresolved.
const maxWaiting = 10_000

// Enqueue accepts a write for the workers, whatever the provider's state.
func (j *Journal) Enqueue(ctx context.Context, a Account, w Write) (license.Receipt, error) {
	op := w.operation(a, Queued)
	var receipt license.Receipt
	err := pgx.BeginFunc(ctx, j.db, func(tx pgx.Tx) error {
		if err := j.insert(ctx, tx, &op, w); err != nil {
			return err
		}
		if err := j.checkQueueLength(ctx, tx, op.ConsumerID); err != nil {
			return err
		}
		receipt = op.accepted()
		return keystore.Keep(ctx, tx, w.Request, receipt)
	})
	if errors.Is(err, errBlocked) {
		var blocker Operation
		if blocker, err = j.blocker(ctx, op); err == nil {
			err = errPending(op, blocker)
		}
	}
	if err != nil {
		return license.Receipt{}, err
	}
	select {
	case j.queued <- struct{}{}:
	default:
	}
	return receipt, nil
}

// checkQueueLength refuses a write beyond maxWaiting. It counts while it holds the consumer's row
// lock, so concurrent writes cannot pass the limit together.
func (j *Journal) checkQueueLength(ctx context.Context, tx pgx.Tx, consumerID string) error {
	if _, err := tx.Exec(ctx, `SELECT FROM consumers WHERE id = $1 FOR NO KEY UPDATE`, consumerID); err != nil {
		return err
	}
	var waiting int
	err := tx.QueryRow(ctx, `SELECT count(*) FROM operations WHERE consumer_id = $1 AND finished_at IS NULL AND async`,
		consumerID).Scan(&waiting)
	if err == nil && waiting > maxWaiting {
		return fault.New(fault.RateLimited, "this consumer already has %d writes waiting", maxWaiting).After(j.settings.ReconcileEvery)
	}
	return err
}

// take leases the next queued write. Accounts are served in the order of their ids, starting after
// the account `after` and leaving out those in skip.
//
// A write waits for three kinds of earlier write, which are the three NOT EXISTS below: a write to
// the same license, a delete of a license with the same claim, and (for a create) a write that frees
// its claim or makes room under the cap. The writes of a consumer that is locked out wait too,
// until they are old enough to be given up.
func (j *Journal) take(ctx context.Context, after string, skip []string) (Operation, error) {
	return scan(j.db.QueryRow(ctx, `
		UPDATE operations SET state = 'checking', lease = $3, due_at = now() + $4 WHERE id = (
			SELECT id FROM operations o WHERE state = 'queued' AND account > $1 AND account <> ALL($2)
				AND (created_at < now() - $5::interval OR (SELECT active FROM consumers WHERE id = o.consumer_id))
				AND NOT EXISTS (SELECT FROM operations e WHERE e.finished_at IS NULL AND e.license_id = o.license_id AND e.license_id <> ''
					AND (e.account = o.account OR e.consumer_id = o.consumer_id) AND (e.created_at, e.id) < (o.created_at, o.id))
				AND NOT EXISTS (SELECT FROM operations e WHERE e.finished_at IS NULL AND e.kind = 'delete' AND e.account = o.account
					AND e.holds = coalesce(nullif(o.wants, ''), o.holds) AND e.holds <> '' AND e.created_at < o.created_at)
				AND NOT (kind = 'create' AND EXISTS (SELECT FROM operations e WHERE e.finished_at IS NULL AND e.license_id <> ''
					AND e.consumer_id = o.consumer_id AND e.created_at < o.created_at AND e.state IN ('queued', 'checking', 'sent')
					AND CASE e.kind WHEN 'delete' THEN (SELECT max_licenses IS NOT NULL FROM consumers WHERE id = e.consumer_id)
						ELSE e.holds = o.claim END))
			ORDER BY account, due_at LIMIT 1 FOR UPDATE SKIP LOCKED)
		RETURNING `+columns, after, skip, rand.Text(), j.dueAfter(Checking), queueLife))
}

// claimOnAccount takes the claim of a queued write, on the account that its consumer has now. The
// provider token may have been replaced since the write was queued. That is safe, because a write
// is only queued again once it is known to have had no effect on the old account.
func (j *Journal) claimOnAccount(ctx context.Context, op *Operation, a Account) error {
	if op.Kind == Create && a.ID == op.account {
		return nil
	}
	// A write that still waits in the queue has bought nothing, so it does not block this write.
	claimed, err := scan(j.db.QueryRow(ctx, `
		UPDATE operations SET account = $1, claim = nullif($7, ''), wants = $7,
			settle_at = CASE WHEN account = $1 THEN settle_at END
		WHERE id = $5 AND lease = $6
			AND ($4 = '' OR NOT EXISTS (SELECT FROM operations WHERE id <> $5 AND state <> 'queued' AND `+inTheWay+`))
		RETURNING `+columns,
		a.ID, op.ConsumerID, []string{op.holds}, op.LicenseID, op.ID, op.lease, a.wantedBy(*op)))
	if err != nil {
		return fault.New(fault.OperationPending, "another write for this license, or with the same claim, is not resolved yet")
	}
	*op = claimed
	return nil
}

// Cancel withdraws a write that is waiting. Doing so twice is harmless.
func (j *Journal) Cancel(ctx context.Context, consumerID, id string) (Operation, error) {
	for {
		op, err := j.Get(ctx, consumerID, id)
		switch {
		case err != nil:
			return op, err
		case op.State == Canceled:
			return op, j.db.Confirm(ctx)
		case !op.Cancelable():
			return op, fault.New(fault.NotCancelable, "only a write that waits in the queue can be canceled; this one is %s", op.State)
		}
		if err := j.move(ctx, &op, step{to: Canceled, by: event.ActorOf(ctx)}); !errors.Is(err, errOvertaken) {
			return op, err
		}
	}
}
