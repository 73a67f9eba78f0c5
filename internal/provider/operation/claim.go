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
	"keyward/internal/license"
)

// errBlocked means that an unresolved operation has a claim in the way.
var errBlocked = errors.New("blocked by a claim")

// inTheWay matches the unresolved operations that keep a site from being changed: one
// that claims its domain ($3), or is moving it ($4) to another, or was queued for it.
const inTheWay = `finished_at IS NULL AND (
	(account = $1 AND claim = ANY($3)) OR (consumer_id = $2 AND claim = ANY($3)) OR
	(license_id = $4 AND license_id <> '' AND (claim IS NOT NULL OR async) AND (account = $1 OR consumer_id = $2)))`

// queuedMove matches the updates that will claim their domain when their turn comes. A later
// create must leave that claim free, or each could end up waiting for the other.
const queuedMove = `finished_at IS NULL AND account = $1 AND claim IS NULL AND kind = 'update' AND change->>'domains' IS NOT NULL`

// insert reserves the write's key and stores op, which takes its claim. It fails if
// the consumer has left op's account since the request was admitted.
func (j *Journal) insert(ctx context.Context, tx pgx.Tx, op *Operation, w Write) error {
	if err := keystore.Reserve(ctx, tx, w.Request, op.ID); err != nil {
		return err
	}
	if op.Kind == Update && op.claim != "" {
		// No index keeps two moves of one license apart, so each must see the other's row.
		if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtextextended($1, 0))`, op.LicenseID); err != nil {
			return err
		}
	}
	op.lease, op.actor = rand.Text(), event.ActorOf(ctx)
	var createdAt *time.Time
	err := tx.QueryRow(ctx, `
		WITH consumer AS (SELECT FROM consumers WHERE id = $2 AND account = $1 FOR KEY SHARE),
		inserted AS (
			INSERT INTO operations (account, consumer_id, license_id, id, kind, async, idempotency_key, change, domain,
				claim, state, lease, due_at, actor)
			SELECT $1, $2, $4, $5, $6, $7, $8, $9, $10, nullif($11, ''), $12, $13, now() + $14, $15 FROM consumer
			WHERE CASE WHEN $4 = '' THEN NOT EXISTS (SELECT FROM operations WHERE `+queuedMove+` AND domain IN ($11, 'www.' || $11))
				ELSE $7 OR NOT EXISTS (SELECT FROM operations WHERE `+inTheWay+`) END
			ON CONFLICT DO NOTHING RETURNING created_at)
		SELECT (SELECT created_at FROM inserted) FROM consumer`,
		op.account, op.ConsumerID, []string{license.Claim(op.targetDomain())}, op.LicenseID, op.ID, op.Kind, op.Async, op.Key,
		storedChange{op.Change, op.before}, op.Domain, op.claim, op.State, op.lease, j.dueAfter(op.State), op.actor).Scan(&createdAt)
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

// blocker returns the operation that made insert fail. It is zero if that one
// has finished since.
func (j *Journal) blocker(ctx context.Context, op Operation) (Operation, error) {
	blocker, err := scan(j.db.QueryRow(ctx, `SELECT `+columns+` FROM operations WHERE `+inTheWay+` LIMIT 1`,
		op.account, op.ConsumerID, []string{license.Claim(op.targetDomain()), op.claim}, op.LicenseID))
	if errors.Is(err, errNotFound) {
		return Operation{}, nil
	}
	return blocker, err
}

// claim stores op. If an operation with an unknown outcome is in the way, this
// is likely its client's retry, so that one is looked up first.
func (j *Journal) claim(ctx context.Context, op *Operation, w Write) error {
	for lookedUp := false; ; lookedUp = true {
		// Detached, so that a client who hangs up cannot leave a claim that nobody knows of.
		detached := context.WithoutCancel(ctx)
		err := pgx.BeginFunc(detached, j.db, func(tx pgx.Tx) error { return j.insert(detached, tx, op, w) })
		if !errors.Is(err, errBlocked) {
			return err
		}
		blocker, err := j.blocker(ctx, *op)
		if err != nil {
			return err
		}
		if lookedUp || (blocker.ID != "" && !j.lookUpOne(ctx, blocker).State.Finished()) {
			return errPending(*op, blocker)
		}
	}
}

func errPending(op, blocker Operation) error {
	err := fault.New(fault.OperationPending, "an earlier write for this site is not resolved yet; send the request again later")
	if blocker.State == NeedsReview {
		err.Detail = "an earlier write for this site needs an admin's review"
	}
	if blocker.ConsumerID == op.ConsumerID {
		err.OperationID = blocker.ID
	}
	return err
}
