package operation

import (
	"context"
	"errors"
	"slices"

	"keyward/internal/fault"
	"keyward/internal/license"
)

var (
	errNoEffect   = fault.New(fault.ProviderUnavailable, "the provider never acted on the write; it is safe to send it again")
	errCredential = fault.New(fault.ProviderAuthFailed, "the provider token was replaced before the outcome was known; an admin must settle it")
)

// LookUp tries to learn an operation's outcome now, if that is unknown.
func (j *Journal) LookUp(ctx context.Context, id string) {
	if op, err := j.get(ctx, id); err == nil {
		j.lookUpOne(ctx, op)
	}
}

// lookUpOne looks op up at the provider if its outcome is unknown, and returns op in its new
// state. It reports no failure, because the reconciler will try again.
func (j *Journal) lookUpOne(ctx context.Context, op Operation) Operation {
	if op.State != Unknown {
		return op
	}
	// The look-up gets only part of the request's time, since the request may still have to write.
	ctx, cancel := context.WithTimeout(ctx, j.settings.Budget.Call())
	defer cancel()
	ops := []Operation{op}
	if err := j.lookUp(ctx, ops); errors.Is(err, errOvertaken) {
		if current, err := j.get(ctx, op.ID); err == nil {
			return current
		}
	}
	return ops[0]
}

// lookUp finishes each of one consumer's unknown operations whose outcome the provider shows. It
// updates ops in place.
//
// The operations must have been read from Postgres before the call. A missing license proves a
// failure only in a read that began after the settle window had ended.
func (j *Journal) lookUp(ctx context.Context, ops []Operation) error {
	account, err := j.accounts(ctx, ops[0].ConsumerID)
	if err != nil {
		return err
	}
	if !account.repeats() {
		return j.lookUpTogether(ctx, ops, account)
	}
	failures := make([]error, len(ops))
	for i := range ops {
		failures[i] = j.getOrRepeat(ctx, &ops[i], account)
	}
	return errors.Join(failures...)
}

// lookUpTogether decides operations that cannot be repeated, by one reading of the list.
func (j *Journal) lookUpTogether(ctx context.Context, ops []Operation, a Account) (err error) {
	var found []*license.License
	if slices.ContainsFunc(ops, func(op Operation) bool { return op.account == a.ID }) {
		clues := make([]clue, len(ops))
		for i, op := range ops {
			clues[i] = a.clueTo(op)
		}
		if found, err = a.locate(ctx, clues...); err != nil && !fault.Is(err, fault.ProviderAuthFailed) {
			return err
		}
	}
	var failures []error
	for i := range ops {
		s := step{to: NeedsReview, cause: err}
		decided := true
		switch {
		case ops[i].account != a.ID:
			s.cause = errCredential
		case err == nil:
			s, decided = outcomeOf(ops[i], found[i])
		}
		if decided {
			failures = append(failures, j.move(ctx, &ops[i], s))
		}
	}
	return errors.Join(failures...)
}

// outcomeOf returns the step that an unknown operation should take, given its license at the
// provider (nil if it is not there). decided is false while the provider may still act on the write.
func outcomeOf(op Operation, found *license.License) (s step, decided bool) {
	if op.showsIn(found) {
		return step{to: Succeeded, license: found}, true
	}
	cause := errNoEffect
	if op.Error != nil && op.Error.Code == fault.ProviderRejected {
		cause = op.Error
	}
	return afterFailure(op, cause), op.unsettled == 0
}

// showsIn reports whether op has taken effect, given its license at the provider or nil.
func (op Operation) showsIn(l *license.License) bool {
	switch {
	case l == nil || op.Kind == Delete:
		return l == nil && op.Kind == Delete
	case op.intent.Renewal != nil:
		// A later date also counts, because a repeat would shorten it.
		return !op.Change.LaidOver(*l).TermsOrTags().Outlasts(l.TermsOrTags())
	}
	return op.Kind == Create || op.Change.ShowsIn(*l)
}
