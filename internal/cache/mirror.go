package cache

import (
	"context"
	"crypto/rand"
	"time"

	"keyward/internal/fault"
	"keyward/internal/license"
)

// restFactor is how many times longer a list of several pages is kept than it took to fetch.
// Keeping an account's list fresh thus takes about a tenth of the time, whatever its size.
const restFactor = 10

var (
	errStillFetching = fault.Withhold(fault.ProviderBusy,
		"the account's list is still being fetched from the provider; single licenses can be read and written meanwhile").After(5 * time.Second)
	errWritesUnknown = fault.New(fault.ServiceUnavailable, "the writes since the list was fetched cannot be read")
)

// mirror is the fetched list of an account whose driver can get a single license. Such a list may
// take minutes to fetch, so it is fetched in the background, and a write does not outdate it.
type mirror struct {
	*List
	mirrorStamp
}

// mirrorStamp describes a mirror's fetch.
type mirrorStamp struct {
	// asOf is when the fetch began, by the journal's clock. The list has every write before it.
	asOf time.Time
	// took is how long the fetch took. It is 0 for a list of one page, which is cheap to fetch again.
	took time.Duration
}

// view is a mirror with the writes up to a generation.
type view struct {
	patched    *Patched
	mirror     mirrorStamp
	generation string
	madeAt     time.Time
}

func (v view) fetchedAt() time.Time { return v.patched.base.fetchedAt }

func (c *Cache) lifeOf(account string, s mirrorStamp) time.Duration {
	return max(c.settings.TTL(account), restFactor*s.took)
}

// ReadMirror is Read for an account whose driver can get a single license. If no list is stored and
// the fetch outlasts FirstWait, it fails with provider_busy, and the fetch goes on.
func (c *Cache) ReadMirror(ctx context.Context, a Account) (*Patched, license.Source, error) {
	generation, _ := c.redis.MarkerAtArrival(ctx, GenerationKey(a.ID))
	v, err := c.view(ctx, a.ID, generation)
	if err != nil {
		return nil, license.Source{}, err
	}
	patience := c.settings.FirstWait
	source := license.Source{Hit: true, Stale: true}
	if v.patched != nil {
		patience = c.settings.StaleWait
		source.FetchedAt = v.fetchedAt()
		if time.Since(v.fetchedAt()) < c.lifeOf(a.ID, v.mirror) {
			source.Stale = generation == ""
			return v.patched, source, nil
		}
		if a.Driver.Ready() != nil {
			return v.patched, source, nil //nolint:nilerr // While the provider cannot be called, the stale copy is the answer.
		}
	}
	r := c.refreshMirror(ctx, a, v.mirror.asOf)
	ended := r.endsWithin(ctx, patience)
	switch {
	case ended && r.err == nil:
		return c.justFetched(ctx, a.ID, r.mirror, r.shared)
	case v.patched != nil && !r.rejected():
		return v.patched, source, nil
	case ended:
		return nil, license.Source{}, r.err
	}
	return nil, license.Source{}, errStillFetching
}

// FetchMirror is Fetch for an account whose driver can get a single license. It refuses a list that
// is known to take longer than a request should wait, because no retry would ever get that list.
func (c *Cache) FetchMirror(ctx context.Context, a Account) (*Patched, license.Source, error) {
	last := c.lastMirror(ctx, a.ID)
	if last != nil && last.took > c.settings.PeerWait && time.Since(last.fetchedAt) < c.lifeOf(a.ID, last.mirrorStamp) {
		return nil, license.Source{}, fault.New(fault.UnsupportedByProvider,
			"this account's list takes %s to fetch, which is too long for Cache-Control: no-cache; leave the header out, or get a single license",
			last.took.Round(time.Second))
	}
	waiting, cancel := context.WithTimeout(ctx, c.settings.PeerWait)
	defer cancel()
	m, err := c.awaitMirror(waiting, a, c.history.Now(ctx))
	if err != nil {
		return nil, license.Source{}, err
	}
	return c.justFetched(ctx, a.ID, m, false)
}

// MirrorAfter returns the provider's list from a fetch that began after t, and when that fetch
// began. Both times are by the journal's clock. It shares the fetch with all readers on all
// replicas, and waits for as long as ctx allows.
func (c *Cache) MirrorAfter(ctx context.Context, a Account, t time.Time) (*List, time.Time, error) {
	m, err := c.awaitMirror(ctx, a, t)
	if err != nil {
		return nil, time.Time{}, err
	}
	return m.List, m.asOf, nil
}

func (c *Cache) awaitMirror(ctx context.Context, a Account, t time.Time) (*mirror, error) {
	for {
		r := c.refreshMirror(ctx, a, t)
		if _, _, err := r.wait(ctx); err != nil {
			if ctx.Err() != nil {
				err = errStillFetching
			}
			return nil, err
		}
		// A refresh that was under way may have begun too early.
		if r.mirror.asOf.After(t) {
			return r.mirror, nil
		}
	}
}

// justFetched answers with the mirror of a refresh that has just ended.
func (c *Cache) justFetched(ctx context.Context, account string, m *mirror, hit bool) (*Patched, license.Source, error) {
	v, err := c.viewOf(ctx, account, m, c.generation(ctx, account))
	return v.patched, license.Source{FetchedAt: m.fetchedAt, Hit: hit}, err
}

// view returns the account's mirror with the writes since its fetch. The view is zero if there is no
// mirror.
func (c *Cache) view(ctx context.Context, account, generation string) (view, error) {
	// A view is also made again after the TTL, in case a writer died before it replaced the generation.
	life := c.settings.TTL(account)
	if generation == "" {
		generation = c.localGenerations.GetOrSet(account, rand.Text(), 1)
		life = fallbackTTL
	}
	last, _ := c.mirrors.Get(account)
	if last.view.generation == generation && time.Since(last.view.madeAt) < life {
		return last.view, nil
	}
	made, err, _ := c.patching.Do("mirror:"+account+generation, func() (any, error) {
		ctx := context.WithoutCancel(ctx)
		if m := c.lastMirror(ctx, account); m != nil {
			return c.viewOf(ctx, account, m, generation)
		}
		return view{}, nil
	})
	if err != nil && last.view.generation == generation {
		return last.view, nil
	}
	return made.(view), err
}

// viewOf lays the journal's writes over m, and keeps the result. The caller has read generation before.
func (c *Cache) viewOf(ctx context.Context, account string, m *mirror, generation string) (view, error) {
	writes, err := c.history.After(ctx, account, m.asOf)
	if err != nil {
		// Without the writes the list could show a deleted license, which is worse than an error.
		return view{}, errWritesUnknown
	}
	v := view{patched: newPatched(m.List, writes), mirror: m.mirrorStamp, generation: generation, madeAt: time.Now()}
	c.keepMirror(account, kept{mirror: m, view: v})
	return v, nil
}

// kept is what a replica holds of an account. The view is zero until a list is read.
type kept struct {
	mirror *mirror
	view   view
}

// keepMirror stores k, unless this replica has a newer mirror.
func (c *Cache) keepMirror(account string, k kept) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if last, ok := c.mirrors.Get(account); ok && last.mirror.asOf.After(k.mirror.asOf) {
		return
	}
	bytes := k.mirror.bytes
	if k.view.patched != nil {
		bytes += k.view.patched.written.bytes
	}
	c.mirrors.Set(account, k, bytes)
}

// lastMirror returns the newer of this replica's mirror and the one in Redis. It returns nil if there
// is none, or if it is too old to serve even as stale.
func (c *Cache) lastMirror(ctx context.Context, account string) *mirror {
	last, _ := c.mirrors.Get(account)
	m := last.mirror
	if shared := c.sharedStamp(ctx, account); shared.AsOf != 0 && (m == nil || shared.AsOf > m.asOf.UnixMicro()) {
		pulled, _, _ := c.patching.Do("pull:"+account, func() (any, error) { return c.pullMirror(context.WithoutCancel(ctx), account), nil })
		if newer := pulled.(*mirror); newer != nil {
			m = newer
			c.keepMirror(account, kept{mirror: m})
		}
	}
	if m == nil || time.Since(m.fetchedAt) > c.lifeOf(account, m.mirrorStamp)+c.settings.StaleFor {
		return nil
	}
	return m
}
