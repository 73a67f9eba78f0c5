package operation

import (
	"context"
	"errors"

	"keyward/internal/fault"
)

const (
	// sweepSize bounds one pass.
	sweepSize = 500
	// maxLookUps bounds the consumers whose lists a replica reads at once.
	maxLookUps = 32
)

var errLeaseEnded = fault.New(fault.ServiceUnavailable, "the replica that worked on the write stopped")

// Reconcile takes the operations that are due, ends their expired leases, and
// starts a look-up for each consumer with unknown outcomes. It does not wait
// for those, so an account that hangs delays no other.
func (j *Journal) Reconcile(ctx context.Context) error {
	// Moving due_at forward keeps other replicas from taking the same rows in this round.
	rows, _ := j.db.Query(ctx, `
		UPDATE operations SET due_at = now() + $1 WHERE id = ANY(ARRAY(
			SELECT id FROM operations WHERE state IN ('checking', 'sent', 'unknown') AND due_at <= now()
			ORDER BY due_at LIMIT $2 FOR UPDATE SKIP LOCKED))
		RETURNING `+columns, j.settings.ReconcileEvery*9/10, sweepSize)
	due, err := collect(rows)
	if err != nil {
		return err
	}
	unknown := map[string][]Operation{}
	for _, op := range due {
		if err := j.expire(ctx, &op); err != nil && !errors.Is(err, errOvertaken) {
			return err
		}
		if op.State == Unknown {
			unknown[op.ConsumerID] = append(unknown[op.ConsumerID], op)
		}
	}
	for consumerID, ops := range unknown {
		j.startLookUp(ctx, consumerID, ops)
	}
	return nil
}

// expire handles an operation whose lease has run out, which means that its replica has died or
// frozen. The settle window of a sent operation already counts from the end of the lease, so
// expire does not restart it.
func (j *Journal) expire(ctx context.Context, op *Operation) error {
	switch op.State {
	case Checking:
		return j.move(ctx, op, afterFailure(*op, errLeaseEnded))
	case Sent:
		return j.move(ctx, op, step{to: Unknown, cause: errLeaseEnded})
	default:
		return nil
	}
}

func (j *Journal) startLookUp(ctx context.Context, consumerID string, ops []Operation) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.busy[consumerID] || len(j.busy) >= maxLookUps {
		return
	}
	j.busy[consumerID] = true
	j.lookUps.Go(func() {
		if err := j.lookUp(ctx, ops); err != nil && !errors.Is(err, errOvertaken) && ctx.Err() == nil {
			j.log.Warn("unknown outcomes could not be looked up", "consumer_id", consumerID, "operations", len(ops), "error", err)
		}
		j.mu.Lock()
		defer j.mu.Unlock()
		delete(j.busy, consumerID)
	})
}
