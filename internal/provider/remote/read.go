package remote

import (
	"context"
	"slices"
	"time"

	"keyward/internal/cache"
	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/field/cursor"
	"keyward/internal/license"
)

// pager is a cached list.
type pager interface {
	Page(q license.Query, n cache.Narrowing) license.Page
}

func (p Provider) list(ctx context.Context, fresh bool) (pager, license.Source, error) {
	if _, ok := p.Account.Driver.(license.GettingDriver); !ok {
		return p.wholeList(ctx, fresh)
	}
	if fresh {
		return p.Cache.FetchMirror(ctx, p.cached())
	}
	return p.Cache.ReadMirror(ctx, p.cached())
}

// wholeList is the list of a driver that cannot get a single license.
func (p Provider) wholeList(ctx context.Context, fresh bool) (*cache.List, license.Source, error) {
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
	page, err = set.Tag(ctx, page, q)
	if err != nil || !slices.ContainsFunc(page.Items, func(l license.License) bool { return l.Terms != nil }) {
		return page, err
	}
	now := time.Now()
	page.Items = slices.Clone(page.Items)
	for i, l := range page.Items {
		page.Items[i] = l.ShownAt(now)
	}
	return page, nil
}

// Get implements license.Provider.
func (p Provider) Get(ctx context.Context, ref string, fresh bool) (license.License, license.Source, error) {
	l, source, err := p.untagged(ctx, ref, fresh)
	if err != nil {
		return license.License{}, source, err
	}
	set, stale, err := p.Tags.Read(ctx, p.ConsumerID)
	if err != nil {
		return l, source, err
	}
	source.Stale = source.Stale || (stale && !fresh)
	page, err := set.Tag(ctx, license.Page{Page: cursor.Page[license.License]{Items: []license.License{l}}}, license.Query{})
	return page.Items[0].ShownAt(time.Now()), source, err
}

// untagged returns a license as the provider has it.
func (p Provider) untagged(ctx context.Context, ref string, fresh bool) (license.License, license.Source, error) {
	if driver, ok := p.Account.Driver.(license.GettingDriver); ok {
		h := driver.Identify(field.Unwrap(ref))
		switch {
		case h == license.Handle{}:
			return license.License{}, license.Source{}, license.ErrNotFound
		case fresh:
			return p.Cache.FetchOne(ctx, p.Account.ID, driver, h)
		}
		return p.Cache.Get(ctx, p.Account.ID, driver, h)
	}
	list, source, err := p.wholeList(ctx, fresh)
	if err != nil {
		return license.License{}, source, err
	}
	l, ok := list.Find(ref)
	if !ok {
		return l, source, license.ErrNotFound
	}
	return l, source, nil
}

// Known implements license.Checker.
func (p Provider) Known(ctx context.Context) ([]string, error) {
	return p.Journal.Known(ctx, p.Account.ID)
}

// Check implements license.Checker.
func (p Provider) Check(ctx context.Context) (licenses int, err error) {
	if p.Account.Driver == nil {
		return 0, fault.New(fault.ProviderAuthFailed, "the stored provider token is unusable")
	}
	if driver, ok := p.Account.Driver.(license.CountingDriver); ok {
		return driver.Count(ctx)
	}
	list, _, err := p.list(ctx, true)
	if err != nil {
		return 0, err
	}
	return list.Page(license.Query{Limit: 1}, cache.Narrowing{}).Total, nil
}
