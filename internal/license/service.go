package license

import (
	"context"

	"keyward/internal/fault"
)

// Service is the use cases of one account. It hands its Provider nothing but
// checked and normalised input.
type Service struct {
	Provider Provider
	Keys     Keys
}

// List returns a page of licenses. The filters may be in any spelling.
func (s Service) List(ctx context.Context, q Query) (Page, error) {
	var err error
	if q.Domain, err = domainFilter("domain", q.Domain); err != nil {
		return Page{}, err
	}
	if q.ProductionDomain, err = domainFilter("production_domain", q.ProductionDomain); err != nil {
		return Page{}, err
	}
	return s.Provider.List(ctx, q)
}

func domainFilter(name, typed string) (string, error) {
	if typed == "" {
		return "", nil
	}
	host, err := Host(typed)
	if err != nil {
		return "", fault.Invalid(name, err.Error())
	}
	return host, nil
}

// Get returns the license with the given id or key.
func (s Service) Get(ctx context.Context, ref string, fresh bool) (License, Source, error) {
	return s.Provider.Get(ctx, ref, fresh)
}

// Create issues a license.
func (s Service) Create(ctx context.Context, req Request, in Input) (Receipt, error) {
	c, err := in.forCreate()
	if err != nil {
		return Receipt{}, err
	}
	return once(ctx, s.Keys, req, "create", "", c, func(req Request) (Receipt, error) { return s.Provider.Create(ctx, req, c) })
}

// Update replaces the fields that were sent.
func (s Service) Update(ctx context.Context, req Request, ref string, in Input) (Receipt, error) {
	c, err := in.forUpdate()
	if err != nil {
		return Receipt{}, err
	}
	return once(ctx, s.Keys, req, "update", ref, c, func(req Request) (Receipt, error) { return s.Provider.Update(ctx, req, ref, c) })
}

// Delete removes a license, if it exists.
func (s Service) Delete(ctx context.Context, req Request, ref string) (Receipt, error) {
	return once(ctx, s.Keys, req, "delete", ref, Change{}, func(req Request) (Receipt, error) { return s.Provider.Delete(ctx, req, ref) })
}
