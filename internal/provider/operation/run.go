package operation

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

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
	op := w.operation(a.ID, Checking)
	err := a.Driver.Ready()
	if err == nil {
		err = j.claim(ctx, &op, w)
	}
	switch {
	case op.mayQueue && fault.Is(err, fault.ProviderUnavailable, fault.OperationPending):
		return j.Enqueue(ctx, a.ID, w)
	case err != nil:
		return license.Receipt{}, err
	}
	w.NoteOperation(op.ID)
	switch err = j.execute(ctx, &op, a); {
	case op.Async:
		return op.accepted(), nil
	case op.State == Succeeded:
		return license.Receipt{License: op.License}, nil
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
	seen, err := j.check(ctx, *op, a)
	if err != nil {
		return j.conclude(ctx, op, afterFailure(*op, err))
	}
	sent := step{to: Sent, settleAfter: j.dueAfter(Sent) + j.settings.SettleWindow}
	if op.Kind == Create && a.Cap != nil {
		sent.capacity = &capacity{listing: seen, limit: *a.Cap}
	}

	// The deadline for sending is fixed before the step to Sent renews the lease, so it always
	// falls before the lease ends. Even if this process freezes, it starts no attempt after
	// another replica may have taken over.
	deadline, _ := ctx.Deadline()
	sending, cancel := context.WithTimeout(context.WithoutCancel(ctx), min(time.Until(deadline), j.settings.Budget.Call()))
	defer cancel()
	switch err := j.move(ctx, op, sent); {
	case errors.Is(err, errOvertaken):
		// If op still has its lease, the credential was replaced during the check.
		return j.conclude(ctx, op, afterFailure(*op, fault.ErrConsumerChanged))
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
	err = j.conclude(ctx, op, step{to: Unknown, cause: err, settleAfter: j.settings.SettleWindow})
	if ctx.Err() == nil {
		*op = j.lookUpOne(ctx, *op)
	}
	return err
}

// check asks the provider, never the cache, whether another site has the claimed
// domain. It fails if op must not be sent.
func (j *Journal) check(ctx context.Context, op Operation, a Account) (seen *listing, err error) {
	if op.claim != "" {
		if seen, err = j.listAfterClaim(ctx, op, a); err != nil {
			return nil, err
		}
		if holder, taken := seen.otherHolder(op); taken {
			return nil, a.Driver.(license.ClaimingDriver).ErrTaken(holder)
		}
	}
	if deadline, _ := ctx.Deadline(); ctx.Err() != nil || time.Until(deadline) < j.settings.Budget.Attempt/2 {
		// A write that ran out of time halfway would block its domain for the whole settle window.
		return nil, errAbandoned
	}
	return seen, nil
}

func send(ctx context.Context, op Operation, driver license.Driver) (*license.License, error) {
	var l license.License
	var err error
	switch op.Kind {
	case Create:
		l, err = driver.Create(ctx, op.ID, op.Change)
	case Update:
		l, err = driver.Update(ctx, op.before.Handle(), op.Change)
	case Delete:
		return nil, driver.Delete(ctx, op.before.Handle())
	}
	return &l, err
}

// conclude stores a step, and returns the step's cause. If the step were lost, the domain would
// stay claimed until the lease ends, so conclude tries again after a broken connection.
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
