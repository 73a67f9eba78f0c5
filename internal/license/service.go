package license

import (
	"context"
	"strings"

	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/idempotency"
)

// Service is the use cases of one account. It hands its Provider nothing but
// checked and normalised input.
type Service struct {
	Provider Provider
	Keys     idempotency.Keys
}

// Features returns what the account's provider offers.
func (s Service) Features() Features { return s.Provider.Features() }

// List returns a page of licenses. The filters may be in any spelling.
func (s Service) List(ctx context.Context, q Query) (Page, error) {
	if err := s.Features().checkFilters(q); err != nil {
		return Page{}, err
	}
	q, err := q.check()
	if err != nil {
		return Page{}, err
	}
	return s.Provider.List(ctx, q)
}

// Get returns the license with the given id or key.
func (s Service) Get(ctx context.Context, ref string, fresh bool) (License, Source, error) {
	return s.Provider.Get(ctx, ref, fresh)
}

// Create issues a license. With async, the provider may queue it instead.
func (s Service) Create(ctx context.Context, req idempotency.Request, in Input, async bool) (Outcome, error) {
	features := s.Features()
	if err := features.checkCreate(in); err != nil {
		return Outcome{}, err
	}
	c, err := in.forCreate(features)
	if err != nil {
		return Outcome{}, err
	}
	return idempotency.Once(ctx, s.Keys, req, idempotency.Write[Change]{Action: "create", Body: c},
		func(req idempotency.Request) (Receipt, error) { return s.Provider.Create(ctx, req, c, async) })
}

// Update replaces the fields that were sent.
func (s Service) Update(ctx context.Context, req idempotency.Request, ref string, in Input) (Outcome, error) {
	if err := s.Features().checkUpdate(in); err != nil {
		return Outcome{}, err
	}
	c, err := in.forUpdate()
	if err != nil {
		return Outcome{}, err
	}
	return idempotency.Once(ctx, s.Keys, req, idempotency.Write[Change]{Action: "update", Ref: ref, Body: c},
		func(req idempotency.Request) (Receipt, error) { return s.Provider.Update(ctx, req, ref, c) })
}

// Preview is what an update would do to a license of an Authority.
type Preview struct {
	Before, After License
	// SeatsFreed is how many seats in use the license would lose.
	SeatsFreed int
}

// PreviewUpdate works out what Update would do, or why it would fail. It changes nothing.
func (s Service) PreviewUpdate(ctx context.Context, req idempotency.Request, ref string, in Input) (Preview, error) {
	a, err := s.authority()
	if err != nil {
		return Preview{}, err
	}
	c, err := in.forUpdate()
	if err != nil {
		return Preview{}, err
	}
	return a.PreviewUpdate(ctx, req, ref, c)
}

// SetSuspended suspends or reinstates a license. A retry may give another reason.
func (s Service) SetSuspended(ctx context.Context, req idempotency.Request, ref string, suspended bool, reason string) (Outcome, error) {
	suspender := s.Features().Suspender
	if suspender == nil {
		return Outcome{}, Unsupported("suspension")
	}
	faults := fault.Fields{}
	reason = optional(field.Name, "reason", strings.Join(strings.Fields(reason), " "), faults)
	if err := faults.Err(); err != nil {
		return Outcome{}, err
	}
	return idempotency.Once(ctx, s.Keys, req, write("suspend", ref, suspended),
		func(req idempotency.Request) (Receipt, error) {
			return suspender.SetSuspended(ctx, req, ref, suspended, reason)
		})
}

// Delete removes a license, if it exists.
func (s Service) Delete(ctx context.Context, req idempotency.Request, ref string) (Outcome, error) {
	return idempotency.Once(ctx, s.Keys, req, idempotency.Write[Change]{Action: "delete", Ref: ref},
		func(req idempotency.Request) (Receipt, error) { return s.Provider.Delete(ctx, req, ref) })
}
