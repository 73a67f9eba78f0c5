package operation

import (
	"context"
	"errors"
	"time"

	"keyward/internal/fault"
	"keyward/internal/license"
)

// getOrRepeat learns the outcome of an unknown operation on a RepeatingDriver. It gets the
// license, and sends the write again if the license does not show it.
//
// Once the settle window has ended, a write that does not show has failed, and is not repeated. So
// a long outage does not end in a write that nobody expects any more.
func (j *Journal) getOrRepeat(ctx context.Context, op *Operation, a Account) error {
	found, err := a.locate(ctx, a.clueTo(*op))
	switch {
	case op.account != a.ID && (err == nil || !IsTransient(err)):
		// The new token may belong to another account, so only a license that it shows proves anything.
		if err == nil && found[0] != nil && op.showsIn(found[0]) {
			return j.move(ctx, op, step{to: Succeeded, license: found[0]})
		}
		return j.move(ctx, op, reviewStep(*op, errCredential))
	case fault.Is(err, fault.ProviderAuthFailed):
		return j.move(ctx, op, reviewStep(*op, err))
	case err != nil:
		return err
	case op.Kind == Update && found[0] == nil:
		return j.move(ctx, op, step{to: Failed, cause: license.ErrNotFound})
	}
	if s, decided := outcomeOf(*op, found[0]); decided {
		return j.move(ctx, op, s)
	}
	// Each lost repeat starts the window anew, so the repeats need an end of their own.
	if time.Since(op.CreatedAt) >= queueLife || !j.hasTimeToSend(ctx) {
		return nil
	}
	return j.repeat(ctx, op, a)
}

// reviewStep hands op to an admin. It tells them the license's id, because names can repeat.
func reviewStep(op Operation, cause error) step {
	review := fault.New(fault.ProviderAuthFailed, "%s; the write is for the license with the id %s", fault.From(cause).Detail, op.claim)
	review.LicenseID = op.claim
	return step{to: NeedsReview, cause: review}
}

// repeat sends op again. A repeat that is refused says nothing of the earlier copy, which may still
// be on its way. So op then stays unknown until that copy's settle window ends.
func (j *Journal) repeat(ctx context.Context, op *Operation, a Account) error {
	earlierWindow := op.SettleAt
	sending, cancel := j.sendingContext(ctx)
	defer cancel()
	if err := j.move(ctx, op, j.sentStep()); err != nil {
		return err
	}
	written, err := send(sending, *op, a.Driver)
	s := step{to: Unknown, cause: err, settleAt: earlierWindow}
	switch {
	case err == nil, op.Kind == Delete && errors.Is(err, license.ErrNotFound):
		s = step{to: Succeeded, license: written}
	case errors.Is(err, license.ErrOutcomeUnknown):
		s = j.lostStep(err)
	}
	return j.conclude(ctx, op, s)
}
