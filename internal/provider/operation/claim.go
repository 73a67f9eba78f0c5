package operation

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/event"
	"keyward/internal/fault"
	"keyward/internal/idempotency/keystore"
)

// errBlocked means that another unresolved operation is working on the same license, or has the same claim.
var errBlocked = errors.New("blocked by a claim")

// inTheWay matches the unresolved operations that must finish before a license is changed: an
// operation that has one of the claims in $3, and an operation on license $4 that has any claim or
// is queued. $1 is the account, and $2 the consumer.
const inTheWay = `finished_at IS NULL AND (
	(account = ANY(` + sameAccount + `) AND claim = ANY($3)) OR (consumer_id = $2 AND claim = ANY($3)) OR
	(license_id = $4 AND license_id <> '' AND (claim IS NOT NULL OR async) AND (account = ANY(` + sameAccount + `) OR consumer_id = $2)))`

// queuedMove matches the queued updates that have yet to take the claim that they want. Such an
// update takes it only when a worker starts it. A later create must not take that claim first, or
// the two operations could wait for each other.
const queuedMove = `finished_at IS NULL AND account = $1 AND claim IS NULL AND kind = 'update' AND wants <> ''`

// insert reserves the write's idempotency key and stores op. A unique index on the stored row is
// what enforces its claim. insert fails if the consumer's provider token was replaced after the
// request was admitted.
func (j *Journal) insert(ctx context.Context, tx pgx.Tx, op *Operation, w Write) error {
	if err := keystore.Reserve(ctx, tx, w.Request, op.ID); err != nil {
		return err
	}
	if op.Kind == Update && op.claim != "" {
		// Two updates of one license with different claims break no unique index.
		// This lock makes the second update see the first one's row.
		if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtextextended($1, 0))`, op.LicenseID); err != nil {
			return err
		}
	}
	op.lease = rand.Text()
	op.actor = event.ActorOf(ctx)
	var createdAt *time.Time
	err := tx.QueryRow(ctx, `
		WITH consumer AS (SELECT FROM consumers WHERE id = $2 AND account = $1 FOR KEY SHARE),
		inserted AS (
			INSERT INTO operations (account, consumer_id, license_id, id, kind, async, idempotency_key, change, domain,
				claim, state, lease, due_at, actor, wants, holds)
			SELECT $1, $2, $4, $5, $6, $7, $8, $9, $10, nullif($11, ''), $12, $13, now() + $14, $15, $16, $17 FROM consumer
			WHERE CASE WHEN $4 = '' THEN NOT EXISTS (SELECT FROM operations WHERE `+queuedMove+` AND wants = $11)
				ELSE $7 OR NOT EXISTS (SELECT FROM operations WHERE `+inTheWay+`) END
			ON CONFLICT DO NOTHING RETURNING created_at)
		SELECT (SELECT created_at FROM inserted) FROM consumer`,
		op.account, op.ConsumerID, []string{op.holds}, op.LicenseID, op.ID, op.Kind, op.Async, op.Key,
		op.stored(), op.Domain, op.claim, op.State, op.lease, j.dueAfter(op.State), op.actor, op.wants, op.holds).Scan(&createdAt)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return fault.ErrConsumerChanged
	case err != nil:
		return err
	case createdAt == nil:
		return errBlocked
	}
	op.CreatedAt = *createdAt
	return nil
}

// blocker returns the operation that made insert fail, or the zero Operation if the blocker has
// finished since.
func (j *Journal) blocker(ctx context.Context, op Operation) (Operation, error) {
	blocker, err := scan(j.db.QueryRow(ctx, `SELECT `+columns+` FROM operations WHERE `+inTheWay+` LIMIT 1`,
		op.account, op.ConsumerID, []string{op.holds, op.claim}, op.LicenseID))
	if errors.Is(err, errNotFound) {
		return Operation{}, nil
	}
	return blocker, err
}

// turnWait is how long a write waits for its turn on a license, and turnPoll how often it tries.
const turnWait, turnPoll = 2 * time.Second, 100 * time.Millisecond

// claim stores op. If an operation with an unknown outcome blocks op, then op is probably the
// client's retry of it. So claim looks that operation up at the provider, and tries once more if
// it has finished. A write that claims its own license also waits a moment for one that is under way.
func (j *Journal) claim(ctx context.Context, op *Operation, w Write) error {
	lookedUp := false
	waitUntil := time.Now().Add(min(turnWait, j.settings.Budget.Attempt))
	for {
		// The insert goes on if the client hangs up. Otherwise it could commit unnoticed,
		// and its claim would be held until the lease ends.
		detached := context.WithoutCancel(ctx)
		err := pgx.BeginFunc(detached, j.db, func(tx pgx.Tx) error { return j.insert(detached, tx, op, w) })
		if !errors.Is(err, errBlocked) {
			return err
		}
		blocker, err := j.blocker(ctx, *op)
		if err != nil {
			return err
		}
		underWay := blocker.ID == "" || blocker.State == Checking || blocker.State == Sent
		switch {
		case underWay && op.claim == op.LicenseID && time.Now().Before(waitUntil) && ctx.Err() == nil:
			time.Sleep(turnPoll)
		case lookedUp || (blocker.ID != "" && !j.lookUpOne(ctx, blocker).State.Finished()):
			return errPending(*op, blocker)
		default:
			lookedUp = true
		}
	}
}

func errPending(op, blocker Operation) error {
	err := fault.New(fault.OperationPending, "an earlier write for this license is not resolved yet; send the request again later")
	if blocker.State == NeedsReview {
		err.Detail = "an earlier write for this license needs an admin's review"
	}
	if blocker.ConsumerID == op.ConsumerID {
		err.OperationID = blocker.ID
	}
	return err
}
