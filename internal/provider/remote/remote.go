// Package remote makes a license.Provider of any outside provider's Driver:
// reads come from the cache, and writes go through the journal.
package remote

import (
	"context"

	"keyward/internal/cache"
	"keyward/internal/license"
	"keyward/internal/provider/operation"
)

// Provider is the license.Provider of one account, for the length of a request.
type Provider struct {
	cache   *cache.Cache
	journal *operation.Journal
	account cache.Account
}

// New returns the provider for an account.
func New(c *cache.Cache, journal *operation.Journal, account cache.Account) Provider {
	return Provider{cache: c, journal: journal, account: account}
}

func (p Provider) list(ctx context.Context, fresh bool) (*cache.List, license.Source, error) {
	if fresh {
		return p.cache.Fetch(ctx, p.account)
	}
	return p.cache.Read(ctx, p.account)
}

// List implements license.Provider.
func (p Provider) List(ctx context.Context, q license.Query) (license.Page, error) {
	list, source, err := p.list(ctx, q.Fresh)
	if err != nil {
		return license.Page{}, err
	}
	page := list.Page(q)
	page.Source = source
	return page, nil
}

// Get implements license.Provider.
func (p Provider) Get(ctx context.Context, ref string, fresh bool) (license.License, license.Source, error) {
	list, source, err := p.list(ctx, fresh)
	if err != nil {
		return license.License{}, source, err
	}
	l, ok := list.Find(ref)
	if !ok {
		return l, source, license.ErrNotFound
	}
	return l, source, nil
}
