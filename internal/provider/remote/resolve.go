package remote

import (
	"cmp"
	"context"
	"errors"

	"keyward/internal/field"
	"keyward/internal/field/cursor"
	"keyward/internal/license"
)

// resolve finds the license that a write names, because the driver needs its id and its key. Those
// never change, so any copy that Keyward has will do. The provider is asked only about a license that
// Keyward has never seen.
func (p Provider) resolve(ctx context.Context, ref string) (license.License, error) {
	h := p.Account.Driver.Identify(ref)
	if h.ID == "" {
		return p.current(ctx, ref)
	}
	if l, seen, err := p.Journal.Seen(ctx, p.Account.ID, h.ID); seen || err != nil {
		return l, err
	}
	if l, seen := p.Cache.Seen(ctx, p.Account.ID, h.ID); seen {
		return l, nil
	}
	if h.Key != "" {
		return license.License{ID: h.ID, Key: h.Key}, nil
	}
	return p.current(ctx, ref)
}

// resolveOffline finds the license for a write that is queued because resolve could not reach the
// provider. An id is enough, since the worker looks the key up once the provider is back.
func (p Provider) resolveOffline(ctx context.Context, ref string) (license.License, bool) {
	h := p.Account.Driver.Identify(ref)
	if license.IsID(ref) {
		return license.License{ID: cmp.Or(h.ID, ref)}, true
	}
	return p.Cache.Held(ctx, p.Account.ID, h)
}

// current finds a license without using a stale copy. Even a fresh list in the cache may lack a
// license that was just made by hand, so current asks the provider before it answers "not found".
func (p Provider) current(ctx context.Context, ref string) (license.License, error) {
	if _, gets := p.Account.Driver.(license.GettingDriver); gets {
		return p.Account.Find(ctx, ref)
	}
	list, _, err := p.Cache.Current(ctx, p.cached())
	if err != nil {
		return license.License{}, err
	}
	if l, ok := list.Find(ref); ok {
		return l, nil
	}
	return p.Account.Find(ctx, ref)
}

// matching is current for a write with If-Match. No provider has a conditional write, so someone
// who works there can still change the license between this check and the write.
func (p Provider) matching(ctx context.Context, ref string, versions field.Precondition) (license.License, error) {
	l, err := p.current(ctx, ref)
	if err != nil {
		return l, err
	}
	set, _, err := p.Tags.Read(ctx, p.ConsumerID)
	if err != nil {
		return l, err
	}
	tagged, err := set.Tag(ctx, license.Page{Page: cursor.Page[license.License]{Items: []license.License{l}}}, license.Query{})
	if err != nil {
		return l, err
	}
	return l, versions.Check(tagged.Items[0].Version)
}

// lastKnown finds a license even while the provider is down, from the cache or from the journal.
func (p Provider) lastKnown(ctx context.Context, ref string) (license.License, error) {
	l, _, err := p.untagged(ctx, ref, false)
	switch {
	case err == nil:
		return l, nil
	case errors.Is(err, license.ErrNotFound):
		return p.Account.Find(ctx, ref)
	}
	if l, seen, _ := p.Journal.Seen(ctx, p.Account.ID, p.Account.Driver.Identify(ref).ID); seen {
		return l, nil
	}
	return license.License{}, err
}
