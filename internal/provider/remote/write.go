package remote

import (
	"context"
	"errors"

	"keyward/internal/fault"
	"keyward/internal/license"
)

var errNoDomain = fault.Invalid("domain", "is required by this provider: it is how Keyward recognises a license whose reply was lost")

// Create implements license.Provider.
func (p Provider) Create(ctx context.Context, _ license.Request, c license.Change) (license.Receipt, error) {
	if c.ProductionDomain() == "" {
		return license.Receipt{}, errNoDomain
	}
	if err := p.checkFree(ctx, c.ProductionDomain()); err != nil {
		return license.Receipt{}, err
	}
	defer p.cache.Invalidate(ctx, p.account.ID)
	l, err := p.account.Driver.Create(ctx, c)
	return license.Receipt{License: &l}, err
}

// Update implements license.Provider.
func (p Provider) Update(ctx context.Context, _ license.Request, ref string, c license.Change) (license.Receipt, error) {
	if c.Domains.Set && c.ProductionDomain() == "" {
		return license.Receipt{}, errNoDomain
	}
	l, err := p.resolve(ctx, ref)
	if err == nil && c.Domains.Set && license.Claim(c.ProductionDomain()) != license.Claim(l.ProductionDomain()) {
		err = p.checkFree(ctx, c.ProductionDomain())
	}
	if err != nil {
		return license.Receipt{}, err
	}
	defer p.cache.Invalidate(ctx, p.account.ID)
	l, err = p.account.Driver.Update(ctx, l.Key, c)
	return license.Receipt{License: &l}, err
}

// Delete implements license.Provider.
func (p Provider) Delete(ctx context.Context, _ license.Request, ref string) (license.Receipt, error) {
	l, err := p.resolve(ctx, ref)
	if errors.Is(err, license.ErrNotFound) {
		return license.Receipt{}, nil
	} else if err != nil {
		return license.Receipt{}, err
	}
	defer p.cache.Invalidate(ctx, p.account.ID)
	return license.Receipt{}, p.account.Driver.Delete(ctx, l.Key)
}

// resolve finds the license that a write is about. A cached list may lack one
// that was made by hand, so a miss asks the provider.
func (p Provider) resolve(ctx context.Context, ref string) (license.License, error) {
	l, source, err := p.Get(ctx, ref, false)
	if errors.Is(err, license.ErrNotFound) && source.Hit {
		l, _, err = p.Get(ctx, ref, true)
	}
	return l, err
}

// checkFree asks the provider, never the cache, whether a site has the domain.
func (p Provider) checkFree(ctx context.Context, domain string) error {
	var taken error
	claim := license.Claim(domain)
	_, err := p.account.Driver.Each(ctx, func(l license.License) {
		if license.Claim(l.ProductionDomain()) == claim {
			taken = license.ErrDomainTaken(l)
		}
	})
	if taken != nil {
		return taken
	}
	return err
}
