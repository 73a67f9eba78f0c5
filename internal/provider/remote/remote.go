// Package remote makes a license.Provider of any outside provider's Driver:
// reads come from the cache, and writes go through the journal.
package remote

import (
	"context"

	"keyward/internal/cache"
	"keyward/internal/field/cursor"
	"keyward/internal/license"
	"keyward/internal/provider/operation"
	"keyward/internal/provider/tags"
)

// Provider is one consumer's license.Provider on an account, for the length of a request.
type Provider struct {
	Cache      *cache.Cache
	Tags       *tags.Store
	Journal    *operation.Journal
	ConsumerID string
	Account    operation.Account
}

func (p Provider) cached() cache.Account {
	return cache.Account{ID: p.Account.ID, Driver: p.Account.Driver}
}

func (p Provider) list(ctx context.Context, fresh bool) (*cache.List, license.Source, error) {
	if fresh {
		return p.Cache.Fetch(ctx, p.cached())
	}
	return p.Cache.Read(ctx, p.cached())
}

// List implements license.Provider.
func (p Provider) List(ctx context.Context, q license.Query) (license.Page, error) {
	list, source, err := p.list(ctx, q.Fresh)
	if err != nil {
		return license.Page{}, err
	}
	set, stale, err := p.Tags.Read(ctx, p.ConsumerID)
	if err != nil {
		return license.Page{}, err
	}
	page := list.Page(q, set.Narrow(q))
	page.Source = source
	page.Source.Stale = source.Stale || (stale && !q.Fresh)
	return set.Tag(ctx, page, q.MaxBytes)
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
	set, stale, err := p.Tags.Read(ctx, p.ConsumerID)
	if err != nil {
		return l, source, err
	}
	source.Stale = source.Stale || (stale && !fresh)
	page, err := set.Tag(ctx, license.Page{Page: cursor.Page[license.License]{Items: []license.License{l}}}, 0)
	return page.Items[0], source, err
}

// Check implements license.Checker.
func (p Provider) Check(ctx context.Context) (licenses int, err error) {
	list, _, err := p.list(ctx, true)
	if err != nil {
		return 0, err
	}
	return list.Len(), nil
}
