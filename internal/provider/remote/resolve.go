package remote

import (
	"context"
	"errors"

	"keyward/internal/field"
	"keyward/internal/license"
)

// resolve finds the license that a write names, because the provider needs its key. A key never
// changes, so any copy that Keyward has will do. The provider's list is read only for an id that
// Keyward has never seen.
func (p Provider) resolve(ctx context.Context, ref string) (license.License, error) {
	h := p.Account.Driver.Identify(ref)
	if l, seen, err := p.Journal.Seen(ctx, p.Account.ID, h.ID); seen || err != nil {
		return l, err
	}
	if l, seen := p.Cache.Seen(ctx, p.Account.ID, h.ID); seen {
		return l, nil
	}
	if h.ID != "" && h.Key != "" {
		return license.License{ID: h.ID, Key: h.Key}, nil
	}
	return p.current(ctx, ref)
}

// current finds a license without using a stale list. Even a fresh list in the cache may lack a
// site that was just made by hand, so current asks the provider before it answers "not found".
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

// matching is current for a write with If-Match. The provider has no conditional write, so the
// license can still change between this check and the write.
func (p Provider) matching(ctx context.Context, ref string, versions field.Precondition) (license.License, error) {
	l, err := p.current(ctx, ref)
	if err != nil {
		return l, err
	}
	tagged, _, err := p.Get(ctx, ref, false)
	if errors.Is(err, license.ErrNotFound) {
		return l, versions.Check(l.Version)
	}
	if err != nil {
		return l, err
	}
	return l, versions.Check(tagged.Version)
}

// lastKnown finds a license even while the provider is down, from a stale list or from the
// journal.
func (p Provider) lastKnown(ctx context.Context, ref string) (license.License, error) {
	list, _, err := p.Cache.Read(ctx, p.cached())
	if err == nil {
		if l, ok := list.Find(ref); ok {
			return l, nil
		}
		return p.Account.Find(ctx, ref)
	}
	if l, seen, _ := p.Journal.Seen(ctx, p.Account.ID, p.Account.Driver.Identify(ref).ID); seen {
		return l, nil
	}
	return license.License{}, err
}
