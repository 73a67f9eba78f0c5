package license

import (
	"context"
	"time"

	"keyward/internal/fault"
	"keyward/internal/field/cursor"
	"keyward/internal/idempotency"
)

// Provider holds the licenses of one account. A ref is a license's id or its
// key. The suite in provider/providertest is the rest of this contract.
type Provider interface {
	Features() Features
	// List returns the licenses that match, in the order of the query.
	List(ctx context.Context, q Query) (Page, error)
	// Get returns one license or ErrNotFound. If fresh is set, it does not use a cached copy.
	Get(ctx context.Context, ref string, fresh bool) (License, Source, error)
	// Create may queue the work if async is set. A Provider that is always quick ignores async.
	Create(ctx context.Context, req idempotency.Request, c Change, async bool) (Receipt, error)
	Update(ctx context.Context, req idempotency.Request, ref string, c Change) (Receipt, error)
	// Delete also succeeds when the license is already gone.
	Delete(ctx context.Context, req idempotency.Request, ref string) (Receipt, error)
}

// Page is the answer to a Query.
type Page struct {
	cursor.Page[License]
	// Partial is set if MaxBytes cut the page short. The page still has at least one license, Next leads to
	// those that were left out, and Version covers the whole page.
	Partial bool
	// Version changes whenever the answer to the same query does.
	Version string
	// Total counts the matches on all pages. Only a Cached source knows it.
	Total  int
	Source Source
}

// Source says how old an outside provider's data is. It is zero for licenses
// that Keyward holds itself.
type Source struct {
	FetchedAt time.Time
	// Hit is set when the provider was not asked for this answer.
	Hit bool
	// Stale is set when the data may be out of date.
	Stale bool
}

// Cached reports whether the data is a copy of an outside provider's.
func (s Source) Cached() bool { return !s.FetchedAt.IsZero() }

// Checker is a Provider that has a credential.
type Checker interface {
	// Check asks the provider, and counts the licenses that the credential sees.
	Check(ctx context.Context) (licenses int, err error)
	// Known returns the ids of a few licenses that the credential has seen. It does not ask the provider.
	Known(ctx context.Context) ([]string, error)
}

// ErrOnlyOutside refuses what makes no sense for the built-in provider.
var ErrOnlyOutside = fault.New(fault.UnsupportedByProvider, "this is only for a consumer on an outside provider")

// Check finds out whether the account's credential works. It fails if the provider cannot tell.
func (s Service) Check(ctx context.Context) (works bool, licenses int, err error) {
	c, ok := s.Provider.(Checker)
	if !ok {
		return false, 0, ErrOnlyOutside
	}
	licenses, err = c.Check(ctx)
	if fault.Is(err, fault.ProviderAuthFailed) {
		return false, 0, nil
	}
	return err == nil, licenses, err
}
