package operation

import (
	"context"

	"keyward/internal/event"
	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/license"
)

// Ruling is what an admin found at the provider.
type Ruling struct {
	// Status is succeeded or failed.
	Status string
	// Key is the license's key. It is only needed for a success that the
	// consumer's current credential cannot see.
	Key string
}

// Settle ends an operation that needs review. Ruling the same twice is harmless.
func (j *Journal) Settle(ctx context.Context, id string, r Ruling) (Operation, error) {
	s := step{to: State(field.Trim(r.Status)), by: event.ActorOf(ctx)}
	if s.to != Succeeded && s.to != Failed {
		return Operation{}, fault.Invalid("status", "must be succeeded or failed")
	}
	op, err := j.get(ctx, id)
	switch {
	case err != nil || op.State == s.to:
		return op, err
	case op.State.Finished():
		return op, fault.Invalid("status", "cannot be changed: the operation is already "+string(op.State))
	case op.State != NeedsReview:
		return op, fault.New(fault.OperationPending, "the operation needs no review; Keyward is still working on it")
	case s.to == Failed:
		s.cause = fault.New(fault.ProviderError, "an admin found that the write had no effect")
	case op.Kind != Delete:
		if s.license, err = j.evidence(ctx, op, field.Trim(r.Key)); err != nil {
			return op, err
		}
	}
	err = j.move(ctx, &op, s)
	return op, err
}

// evidence returns the license that a successful write must answer with.
func (j *Journal) evidence(ctx context.Context, op Operation, key string) (*license.License, error) {
	if key == "" {
		account, err := j.accounts(ctx, op.ConsumerID)
		sites := make([]*license.License, 1)
		if err == nil && account.Driver != nil {
			sites, err = search(ctx, account.Driver, []Operation{op})
		}
		switch {
		case err != nil && !fault.Is(err, fault.ProviderAuthFailed):
			return nil, err
		case err != nil || sites[0] == nil:
			return nil, fault.Invalid("key", "is required: the consumer's current provider token does not show the site")
		}
		return sites[0], nil
	}
	l := license.License{
		ID: license.DeriveID(key), Key: key, Name: op.Change.Name.Value,
		Domains: op.Change.Domains.Or([]string{op.Domain}), CreatedAt: op.CreatedAt,
	}
	if len(key) > 128 || !field.Visible(key) || license.IsID(key) || (op.Kind == Update && l.ID != op.LicenseID) {
		return nil, fault.Invalid("key", "must be the site's key, as the provider shows it")
	}
	return &l, nil
}
