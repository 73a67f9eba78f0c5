package remote

import (
	"cmp"
	"context"
	"errors"

	"keyward/internal/field"
	"keyward/internal/license"
)

// resolve finds the key of the license that a write is about. A key never changes,
// so any copy will do, and only an id that Keyward has not seen takes a list.
func (p Provider) resolve(ctx context.Context, ref string) (license.License, error) {
	id := license.IDOf(ref)
	if l, seen, err := p.Journal.Seen(ctx, p.Account.ID, id); seen || err != nil {
		return l, err
	}
	if l, seen := p.Cache.Seen(ctx, p.Account.ID, id); seen {
		return l, nil
	}
	if !license.IsID(ref) && license.Sendable(ref) {
		return license.License{ID: id, Key: ref}, nil
	}
	return p.current(ctx, ref)
}

// current never uses a stale list. Even a current one may lack a license that was
// made by hand, or that slipped between two pages, so only the provider can say that there is none.
func (p Provider) current(ctx context.Context, ref string) (license.License, error) {
	list, _, err := p.Cache.Current(ctx, p.cached())
	if err != nil {
		return license.License{}, err
	}
	if l, ok := list.Find(ref); ok {
		return l, nil
	}
	return p.Account.Find(ctx, ref)
}

// matching is current, for a license that must be as the caller read it. The provider
// has no such condition, so it can still change between this check and the write.
func (p Provider) matching(ctx context.Context, ref string, versions field.Precondition) (license.License, error) {
	l, err := p.current(ctx, ref)
	if err != nil {
		return l, err
	}
	tagged, _, err := p.Get(ctx, ref, false)
	if errors.Is(err, license.ErrNotFound) {
		tagged, err = l, nil
	}
	return l, cmp.Or(err, versions.Check(tagged.Version))
}

// lastKnown makes do with what Keyward has while the provider is down.
func (p Provider) lastKnown(ctx context.Context, ref string) (license.License, error) {
	list, _, err := p.Cache.Read(ctx, p.cached())
	if err == nil {
		if l, ok := list.Find(ref); ok {
			return l, nil
		}
		return p.Account.Find(ctx, ref)
	}
	if l, seen, _ := p.Journal.Seen(ctx, p.Account.ID, license.IDOf(ref)); seen {
		return l, nil
	}
	return license.License{}, err
}
