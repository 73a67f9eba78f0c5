package cache

import (
	"context"
	"time"

	"keyward/internal/fault"
	"keyward/internal/license"
)

const (
	// maxMirrorBytes is the most memory for all mirrors, and maxOneMirror the most for one of them.
	maxMirrorBytes = 256 << 20
	maxOneMirror   = maxMirrorBytes / 2
	// mirrorPollEvery is how often a replica checks Redis for the mirror that another is fetching.
	mirrorPollEvery = 100 * time.Millisecond
)

var errTooLarge = fault.New(fault.UnsupportedByProvider,
	"the account's list needs more than %d MB, so its licenses can only be read one by one", maxOneMirror>>20)

// failure is a fetch that failed after its callers had stopped waiting.
type failure struct {
	err     error
	retryAt time.Time
}

// refreshMirror returns the account's running refresh. If there is none, it starts one that looks
// for a mirror newer than t.
func (c *Cache) refreshMirror(ctx context.Context, a Account, t time.Time) *refresh {
	return c.start(ctx, refreshKey{account: a.ID}, func(ctx context.Context, r *refresh) {
		if f, ok := c.failures.Get(a.ID); ok && time.Now().Before(f.retryAt) {
			r.err = fault.From(f.err).After(time.Until(f.retryAt))
			return
		}
		m, err := c.loadMirror(ctx, a, t)
		if r.err = err; err == nil {
			r.list = m.List
			r.mirror = m
		}
	})
}

// loadMirror returns a mirror that is newer than t. A lock in Redis lets one replica fetch, and the
// others wait for as long as that replica renews the lock.
func (c *Cache) loadMirror(ctx context.Context, a Account, t time.Time) (*mirror, error) {
	lock := c.redis.Lock("kw:fetch:"+a.ID, lockTTL)
	defer lock.Release(ctx)
	for {
		locked := lock.Take(ctx)
		if m := c.lastMirror(ctx, a.ID); m != nil && m.asOf.After(t) {
			return m, nil
		}
		if locked {
			defer keepLocked(ctx, lock)()
			return c.fetchMirror(ctx, a)
		}
		select {
		case <-time.After(mirrorPollEvery):
		case <-ctx.Done():
			return nil, errTooSlow
		}
	}
}

// fetchMirror reads the whole list, and stores it for every replica. It stores nothing of a list
// that ended with an error.
func (c *Cache) fetchMirror(ctx context.Context, a Account) (*mirror, error) {
	s := stamp{generation: c.generation(ctx, a.ID), fetchedAt: time.Now().UTC().Truncate(time.Microsecond)}
	m := &mirror{mirrorStamp: mirrorStamp{asOf: c.history.Now(ctx)}}
	all, pages, err := readAll(ctx, a.Driver)
	took := time.Since(s.fetchedAt)
	if err != nil {
		if took > c.settings.FirstWait && len(all) > 0 {
			// Nobody waits for this fetch any more. Without a pause, the next caller would start
			// another, and no caller would ever see the error.
			c.failures.Set(a.ID, failure{err: err, retryAt: time.Now().Add(took)}, 1)
		}
		return nil, err
	}
	if pages > 1 {
		m.took = took
	}
	m.List = newList(s, all)
	c.keepMirror(a.ID, kept{mirror: m})
	c.pushMirror(ctx, a.ID, m)
	// A new generation makes the other replicas look for the new mirror.
	c.Invalidate(ctx, a.ID)
	c.noteListed(ctx, a.ID, m.List)
	return m, nil
}

// readAll gives up on a list as soon as it is too large to keep.
func readAll(ctx context.Context, driver license.Driver) (all []license.License, pages int, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	bytes := 0
	pages, err = driver.Each(ctx, func(l license.License) {
		if bytes += sizeOf(l); bytes > maxOneMirror {
			cancel()
			return
		}
		all = append(all, l)
	})
	if bytes > maxOneMirror {
		err = errTooLarge
	}
	return all, pages, err
}
