package operation

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/event"
	"keyward/internal/fault"
	"keyward/internal/idempotency"
	"keyward/internal/idempotency/keystore"
	"keyward/internal/license"
	"keyward/internal/platform/postgres"
)

var errAbandoned = fault.New(fault.ProviderUnavailable, "the write was given up before it was sent")

// Run makes a write and waits for its outcome. If that stays unknown, the error
// names the operation.
func (j *Journal) Run(ctx context.Context, a Account, w Write) (license.Receipt, error) {
	op := w.operation(a, Checking)
	err := a.Driver.Ready()
	if err == nil {
		err = j.claim(ctx, &op, w)
	}
	switch {
	case op.mayQueue && fault.Is(err, fault.ProviderUnavailable, fault.OperationPending):
		return j.Enqueue(ctx, a, w)
	case err != nil:
		return license.Receipt{}, err
	}
	w.NoteOperation(op.ID)
	switch err = j.execute(ctx, &op, a); {
	case op.Async:
		return op.accepted(), nil
	case op.State == Succeeded:
		return license.Receipt{License: op.License}, nil
	case op.State == Failed && errors.Is(err, license.ErrOutcomeUnknown):
		return license.Receipt{}, op.Error
	case op.State.Finished():
		return license.Receipt{}, err
	}
	open := fault.From(err)
	if trouble := postgres.Trouble(err); trouble != "" {
		open = fault.New(fault.ServiceUnavailable, "%s", trouble)
	}
	if op.wasSent {
		open.OutcomeUnknown = true
		open.Detail += "; the write may have taken effect, and Keyward will find out"
	}
	open.OperationID = op.ID
	if open.Code == fault.Internal || open.Code == fault.ServiceUnavailable {
		j.log.Error("an operation's state was not stored", "operation_id", op.ID, "error", err)
	}
	return license.Receipt{}, open
}

// RecordNoOp stores an empty result under the request's idempotency key, for a write that had
// nothing to do.
func (j *Journal) RecordNoOp(ctx context.Context, req idempotency.Request) (license.Receipt, error) {
	if req.Key == "" {
		return license.Receipt{}, nil
	}
	return keystore.Atomically(ctx, j.db, req, func(pgx.Tx) (license.Receipt, error) { return license.Receipt{}, nil })
}

// execute checks and sends an operation that is in the state Checking, and stores its outcome. It
// returns the error that kept the write from succeeding, if any.
func (j *Journal) execute(ctx context.Context, op *Operation, a Account) error {
	ctx, cancel := context.WithTimeout(ctx, j.settings.Budget.Create())
	defer cancel()
	seen, err := j.check(ctx, op, a)
	if err != nil {
		return j.conclude(ctx, op, afterFailure(*op, err))
	}
	if op.changesNothing() {
		return j.conclude(ctx, op, step{to: Succeeded, license: &op.before})
	}
	sent := j.sentStep()
	sent.seen = seen
	sent.capacity, err = j.capacityFor(ctx, *op, a, seen)
	if err != nil {
		return j.conclude(ctx, op, afterFailure(*op, err))
	}
	sending, cancel := j.sendingContext(ctx)
	defer cancel()
	switch err := j.move(ctx, op, sent); {
	case errors.Is(err, errOvertaken):
		// If op still has its lease, the credential was replaced during the check.
		return j.conclude(ctx, op, afterFailure(*op, fault.ErrConsumerChanged))
	case errors.Is(err, errRecount):
		time.Sleep(recountAfter)
		return j.execute(ctx, op, a)
	case fault.Is(err, fault.OperationPending):
		return j.conclude(ctx, op, afterFailure(*op, err))
	case fault.Is(err, fault.QuotaExceeded):
		return j.conclude(ctx, op, step{to: Failed, cause: err, capacity: sent.capacity})
	case err != nil:
		return err
	}
	written, err := send(sending, *op, a.Driver)
	switch {
	case err == nil:
		return j.conclude(ctx, op, step{to: Succeeded, license: written, capacity: sent.capacity})
	case !errors.Is(err, license.ErrOutcomeUnknown):
		return j.conclude(ctx, op, afterFailure(*op, err))
	}
	err = j.conclude(ctx, op, j.lostStep(err))
	if ctx.Err() == nil {
		*op = j.lookUpOne(ctx, *op)
	}
	return err
}

// changesNothing reports whether op reinstates or renews a license that was just read, and needs
// neither. A suspension is always sent, because a license may show as suspended for a cause that
// can end, such as its owner's ban.
func (op Operation) changesNothing() bool {
	action := op.success()
	return op.intent.Reread && (action == event.LicenseReinstated || action == event.LicenseRenewed) && op.showsIn(&op.before)
}

// sendingContext must be called before the step to Sent renews the lease, so that the deadline for
// sending falls before the lease ends. Even if this process freezes, it then starts no attempt
// after another replica may have taken over.
func (j *Journal) sendingContext(ctx context.Context) (context.Context, context.CancelFunc) {
	limit := j.settings.Budget.Call()
	if deadline, ok := ctx.Deadline(); ok {
		limit = min(limit, time.Until(deadline))
	}
	return context.WithTimeout(context.WithoutCancel(ctx), limit)
}

// sentStep counts the settle window from the end of the lease, in case the replica dies.
func (j *Journal) sentStep() step {
	return step{to: Sent, settleAfter: j.dueAfter(Sent) + j.settings.SettleWindow}
}

// lostStep is for a write that got no clear answer.
func (j *Journal) lostStep(cause error) step {
	return step{to: Unknown, cause: cause, settleAfter: j.settings.SettleWindow}
}

func send(ctx context.Context, op Operation, driver license.Driver) (*license.License, error) {
	var l license.License
	var err error
	switch suspended := op.Change.Terms.Suspended; {
	case op.Kind == Delete:
		return nil, driver.Delete(ctx, op.before.Handle())
	case op.Kind == Create:
		l, err = driver.Create(ctx, op.ID, op.Change)
	case suspended.Set:
		l, err = driver.(license.SuspendingDriver).SetSuspended(ctx, op.before.Handle(), suspended.Value)
	default:
		l, err = driver.Update(ctx, op.before.Handle(), op.Change)
	}
	return &l, err
}

// conclude stores a step, and returns the step's cause. If the step were lost, the claim would
// be held until the lease ends, so conclude tries again after a broken connection.
func (j *Journal) conclude(ctx context.Context, op *Operation, s step) error {
	err := j.move(ctx, op, s)
	if postgres.Unavailable(err) && !errors.Is(err, context.DeadlineExceeded) {
		err = j.move(ctx, op, s)
	}
	if err != nil {
		return err
	}
	return s.cause
}
