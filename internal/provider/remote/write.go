package remote

import (
	"cmp"
	"context"
	"errors"

	"keyward/internal/fault"
	"keyward/internal/idempotency"
	"keyward/internal/license"
	"keyward/internal/provider/operation"
)

var errNoDomain = fault.Invalid("domain", "is required by this provider: it is how Keyward recognises a license whose reply was lost")

// Create implements license.Provider.
func (p Provider) Create(ctx context.Context, req idempotency.Request, c license.Change, async bool) (license.Receipt, error) {
	if c.ProductionDomain() == "" {
		return license.Receipt{}, errNoDomain
	}
	w := operation.Write{Request: req, Kind: operation.Create, Change: c}
	if async {
		return p.journal.Enqueue(ctx, p.account.ID, w)
	}
	return p.run(ctx, w)
}

// Update implements license.Provider.
func (p Provider) Update(ctx context.Context, req idempotency.Request, ref string, c license.Change) (license.Receipt, error) {
	if c.Domains.Set && c.ProductionDomain() == "" {
		return license.Receipt{}, errNoDomain
	}
	target, err := p.resolve(ctx, ref)
	err = cmp.Or(err, req.IfMatch.Check(target.Version))
	if err != nil {
		return license.Receipt{}, err
	}
	return p.run(ctx, operation.Write{Request: req, Kind: operation.Update, Target: target, Change: c})
}

// Delete implements license.Provider.
func (p Provider) Delete(ctx context.Context, req idempotency.Request, ref string) (license.Receipt, error) {
	target, err := p.resolve(ctx, ref)
	err = cmp.Or(err, req.IfMatch.Check(target.Version))
	switch {
	case errors.Is(err, license.ErrNotFound):
		return p.journal.Needless(ctx, req)
	case err != nil:
		return license.Receipt{}, err
	}
	return p.run(ctx, operation.Write{Request: req, Kind: operation.Delete, Target: target})
}

func (p Provider) run(ctx context.Context, w operation.Write) (license.Receipt, error) {
	return p.journal.Run(ctx, operation.Account(p.account), w)
}

// resolve finds the license that a write is about, never in a stale list. Even a
// current one may lack a license that was made by hand, or that slipped between
// two pages, so only the provider can say that there is none.
func (p Provider) resolve(ctx context.Context, ref string) (license.License, error) {
	list, _, err := p.cache.Current(ctx, p.account)
	if err != nil {
		return license.License{}, err
	}
	if l, ok := list.Find(ref); ok {
		return l, nil
	}
	return operation.Account(p.account).Find(ctx, ref)
}
