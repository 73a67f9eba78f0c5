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

// lookUp reads the provider's list, and finishes each of one consumer's unknown operations that
// the list decides. It updates ops in place.
//
// The operations must have been read from Postgres before the call. A missing site proves a
// failure only in a list that began after the settle window had ended.
func (j *Journal) lookUp(ctx context.Context, ops []Operation) error {
	account, err := j.accounts(ctx, ops[0].ConsumerID)
	if err != nil {
		return err
	}
	var sites []*license.License
	if slices.ContainsFunc(ops, func(op Operation) bool { return op.account == account.ID }) {
		if sites, err = search(ctx, account, ops); err != nil && !fault.Is(err, fault.ProviderAuthFailed) {
			return err
		}
	}
	var failures []error
	for i := range ops {
		s := step{to: NeedsReview, cause: err}
		decided := true
		switch {
		case ops[i].account != account.ID:
			s.cause = errCredential
		case err == nil:
			s, decided = outcomeOf(ops[i], sites[i])
		}
		if decided {
			failures = append(failures, j.move(ctx, &ops[i], s))
		}
	}
	return errors.Join(failures...)
}

// search returns, for each operation, the site that it is about, or nil.
func search(ctx context.Context, a Account, ops []Operation) ([]*license.License, error) {
	sites := make([]*license.License, len(ops))
	err := a.Search(ctx, func() bool { return slices.Contains(sites, nil) }, func(l license.License) {
		claim := license.Claim(l.ProductionDomain())
		for i, op := range ops {
			if op.LicenseID == l.ID || (op.Kind == Create && op.claim == claim) {
				sites[i] = new(l)
			}
		}
	})
	return sites, err
}

// Find asks the provider for the license with the given id or key.
func (a Account) Find(ctx context.Context, ref string) (found license.License, err error) {
	derived := license.DeriveID(ref)
	err = a.Search(ctx, func() bool { return found.ID == "" }, func(l license.License) {
		if l.ID == ref || l.ID == derived {
			found = l
		}
	})
	if err == nil && found.ID == "" {
		err = license.ErrNotFound
	}
	return found, err
}

// Search calls visit for each site in the provider's list. If a site is deleted while the pages
// are read, another site can shift to an earlier page and be skipped. So if the list has several
// pages, the driver says that it may skip, and missing reports true, Search reads it a second time.
func (a Account) Search(ctx context.Context, missing func() bool, visit func(license.License)) error {
	pages, err := a.Driver.Each(ctx, visit)
	if err == nil && pages > 1 && a.Driver.Traits().ListMaySkip && missing() {
		_, err = a.Driver.Each(ctx, visit)
	}
	return err
}

// outcomeOf returns the step that an unknown operation should take, given its site in the
// provider's list (nil if it is not there). decided is false while the provider may still act on
// the write.
func outcomeOf(op Operation, site *license.License) (s step, decided bool) {
	switch {
	case op.Kind == Delete && site == nil:
		return step{to: Succeeded}, true
	case op.Kind == Create && site != nil, op.Kind == Update && site != nil && op.Change.ShowsIn(*site):
		return step{to: Succeeded, license: site}, true
	}
	return afterFailure(op, errNoEffect), op.unsettled == 0
}
