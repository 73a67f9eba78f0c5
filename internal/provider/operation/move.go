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
	"keyward/internal/platform/postgres"
	"keyward/internal/provider/tags"
)

// errOvertaken means that someone else has changed the operation: its lease ran
// out, or it was canceled or settled.
var errOvertaken = fault.New(fault.OperationPending, "the operation was taken over; send the request again to learn its outcome")

// step is a change of state.
type step struct {
	to      State
	license *license.License
	cause   error
	// alreadyGone is set for a delete that found no such license at the provider.
	alreadyGone bool
	// by is who canceled the operation or ruled on it. It is zero for any other step.
	by event.Actor
	// forced is set for a ruling that was sent with force.
	forced bool
	// retracted is set for a ruling that corrects a create's success. It is the id that the license was announced under.
	retracted string
	// capacity is set for a create whose consumer has a cap.
	capacity *capacity
	// seen is set for a step to Sent if the write has a claim. It is the listing that showed the claim free.
	seen *listing
	// settleAfter starts the settle window anew, unless it is zero.
	settleAfter time.Duration
	// settleAt puts the end of the settle window back to an earlier value, unless it is nil.
	settleAt *time.Time
}

// dueAfter is how long the reconciler leaves an operation in a state alone.
func (j *Journal) dueAfter(s State) time.Duration {
	if s == Checking || s == Sent {
		return j.settings.Budget.Lock()
	}
	return 0
}

// move stores a step, and updates op. Every change of state goes through move, except the one in
// take. It carries on if the client hangs up.
//
// move fails with errOvertaken, and leaves op as it was, if someone else has changed the operation
// since op was read. A step to Sent also fails if the consumer's provider token was replaced.
func (j *Journal) move(ctx context.Context, op *Operation, s step) error {
	ctx = context.WithoutCancel(ctx)
	if op.wasSent {
		// The cache is invalidated twice. The first time covers a crash right after the commit.
		// The second drops any stale list that was patched from the journal before this write was
		// in it.
		j.lists.Invalidate(ctx, op.account)
		defer j.lists.Invalidate(ctx, op.account)
	}
	if (s.to == Succeeded || op.State == Succeeded) && op.Change.HasTags() {
		// Deferred calls run in reverse, so the tags are invalidated before the list is.
		defer j.tags.Invalidate(ctx, op.ConsumerID)
	}
	var moved Operation
	inTransaction := func(do func(context.Context, pgx.Tx, Operation, step) (Operation, error)) error {
		return pgx.BeginFunc(ctx, j.db, func(tx pgx.Tx) (err error) {
			moved, err = do(ctx, tx, *op, s)
			return err
		})
	}
	var err error
	switch {
	case s.to.Status() != Pending:
		err = inTransaction(j.stop)
	case s.capacity != nil, s.seen != nil:
		err = inTransaction(j.admit)
	case op.mayQueue && s.to != Sent:
		err = inTransaction(j.accept)
	default:
		moved, err = j.update(ctx, j.db, *op, s)
	}
	if err != nil {
		return err
	}
	moved.mayQueue = op.mayQueue && !moved.Async
	if s.to == Unknown || s.to == NeedsReview {
		j.log.Warn("the outcome of a write is not known", "operation_id", op.ID, "state", s.to, "cause", s.cause)
	}
	*op = moved
	return nil
}

// stop commits an outcome together with its tags, its event and its idempotency key.
func (j *Journal) stop(ctx context.Context, tx pgx.Tx, op Operation, s step) (Operation, error) {
	if op.State == Succeeded && op.Kind == Create {
		// A ruling is correcting the outcome, so the write's tags are on a license that it did not create.
		s.retracted = op.LicenseID
		if err := tags.Retract(ctx, tx, op.ConsumerID, s.retracted, op.CreatedAt); err != nil {
			return op, err
		}
	}
	var was prior
	var tagged *license.Tags
	if s.to == Succeeded && op.ConsumerID != "" {
		var err error
		if was, tagged, err = retag(ctx, tx, op, s); err != nil {
			return op, err
		}
	}
	if s.license != nil {
		s.license = new(*s.license)
		s.license.Tags = tagged
	}
	stopped, err := j.update(ctx, tx, op, s)
	if err != nil {
		return op, err
	}
	if s.capacity != nil && s.capacity.full {
		if err := s.capacity.reportFull(ctx, tx, op); err != nil {
			return op, err
		}
	}
	if err := announce(ctx, tx, stopped, was, tagged, s); err != nil {
		return op, err
	}
	if op.State.Finished() {
		// A ruling is correcting an outcome. The key may belong to another request by now.
		if own, err := keystore.BelongsTo(ctx, tx, op.request(), op.ID); !own {
			return stopped, err
		}
	}
	return stopped, settleKey(ctx, tx, stopped)
}

// retag stores what a write that succeeded does to tags. It returns what was there
// before, and the tags for the consumer's own event.
func retag(ctx context.Context, tx pgx.Tx, op Operation, s step) (was prior, tagged *license.Tags, err error) {
	if op.Kind != Create {
		was, err = readPrior(ctx, tx, op, s.alreadyGone)
	}
	switch {
	case err != nil || !op.Change.HasTags():
		tagged = was.tags
	case op.Kind == Create:
		tagged, err = tags.Write(ctx, tx, op.ConsumerID, s.license.ID, op.Change.Terms, &op.CreatedAt)
	default:
		was.tags, tagged, err = tags.Swap(ctx, tx, op.ConsumerID, s.license.ID, op.Change.Terms, &op.CreatedAt)
	}
	return was, tagged, err
}

// accept turns a write that its caller was waiting for into a queued write, and stores the 202
// under its idempotency key.
func (j *Journal) accept(ctx context.Context, tx pgx.Tx, op Operation, s step) (Operation, error) {
	op.Async = true
	accepted, err := j.update(ctx, tx, op, s)
	if err == nil {
		err = keystore.Keep(ctx, tx, op.request(), accepted.accepted())
	}
	return accepted, err
}

// update changes op's row. A write that goes back to the queue gives up a claim on its own license,
// because the queue keeps the order of that license's writes.
func (j *Journal) update(ctx context.Context, db postgres.Querier, op Operation, s step) (Operation, error) {
	var cause *fault.Error
	if s.cause != nil {
		cause = fault.From(s.cause)
	}
	if s.license != nil {
		op.LicenseID = s.license.ID
	} else if op.Kind == Create {
		op.LicenseID = ""
	}
	var endedBy *event.Actor
	if s.by != (event.Actor{}) {
		endedBy = &s.by
	}
	moved, err := scan(db.QueryRow(ctx, `
		UPDATE operations SET state = $3, lease = $4, due_at = now() + $5, license_id = $6, license = $7, error = $8,
			settle_at = coalesce($14, now() + nullif($9, interval '0'), settle_at), finished_at = CASE WHEN $10 THEN now() END,
			async = $11, needless = $12, change = $13, holds = $15,
			reply_lost = reply_lost OR $3 IN ('unknown', 'needs_review'), ended_by = $16, forced = $17,
			claim = CASE WHEN $3 <> 'queued' OR claim <> license_id THEN claim END
		WHERE id = $1 AND lease = $2
			AND ($3 <> 'sent' OR account = (SELECT c.account FROM consumers c WHERE c.id = consumer_id))
		RETURNING `+columns,
		op.ID, op.lease, s.to, rand.Text(), j.dueAfter(s.to), op.LicenseID, s.license, cause, s.settleAfter, s.to.Finished(), op.Async, s.alreadyGone,
		op.stored(), s.settleAt, op.holds, endedBy, s.forced))
	if errors.Is(err, errNotFound) {
		err = errOvertaken
	}
	return moved, err
}

// settleKey stores or frees the idempotency key of an operation that has stopped.
func settleKey(ctx context.Context, tx pgx.Tx, op Operation) error {
	switch {
	case op.Async, op.State == NeedsReview: // A 202 replays however the write ends, and a review keeps the key.
		return nil
	case op.State == Succeeded:
		return keystore.Keep(ctx, tx, op.request(), license.Receipt{License: op.License})
	default:
		return keystore.Free(ctx, tx, op.request())
	}
}

// queueLife is how long a queued write is tried.
const queueLife = 24 * time.Hour

// IsTransient reports whether a failure may be gone on a later try.
func IsTransient(err error) bool {
	return err != nil && !fault.Is(err, fault.DomainTaken, fault.QuotaExceeded, fault.NotFound, fault.ProviderRejected, fault.ProviderAuthFailed,
		fault.KeyTaken, fault.PreconditionFailed, fault.ValidationFailed, fault.UnsupportedByProvider)
}

// afterFailure returns the step for a failure that changed nothing at the provider. A write that
// may be queued goes back to the queue if the failure is transient.
func afterFailure(op Operation, cause error) step {
	switch {
	case op.Kind == Delete && fault.Is(cause, fault.NotFound):
		return step{to: Succeeded, alreadyGone: true}
	case (op.Async || op.mayQueue) && IsTransient(cause) && time.Since(op.CreatedAt) < queueLife:
		return step{to: Queued, cause: cause}
	}
	return step{to: Failed, cause: cause}
}
