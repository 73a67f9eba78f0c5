package cache

import (
	"context"
	"time"

	"go.opentelemetry.io/otel/trace"

	"keyward/internal/fault"
	"keyward/internal/license"
	"keyward/internal/observe/stopwatch"
	"keyward/internal/platform/redisconn"
)

const (
	// lockTTL is how long the fetch lock lasts unless it is renewed. It is short, so that a replica
	// that dies during a fetch does not hold up the others.
	lockTTL = 3 * time.Second
	// pollEvery is how often a replica checks Redis for the list that another replica is fetching.
	pollEvery = 20 * time.Millisecond
)

var errTooSlow = fault.New(fault.ProviderUnavailable, "the provider's list did not arrive in time")

// refreshKey has no generation for a mirror, whose fetch is of use whatever is written meanwhile.
type refreshKey struct{ account, generation string }

// refresh is one load of an account's list. All requests on a replica that miss the cache under the
// same generation wait for the same refresh.
type refresh struct {
	began time.Time
	done  chan struct{}
	// These are set before done is closed.
	list   *List
	shared bool // another replica had fetched the list already
	err    error
	// mirror holds list, and is nil unless the refresh was for a mirror.
	mirror *mirror
}

// refresh returns the running refresh for an account and generation, and starts one if there is
// none.
func (c *Cache) refresh(ctx context.Context, a Account, generation string) *refresh {
	return c.start(ctx, refreshKey{a.ID, generation}, func(ctx context.Context, r *refresh) {
		r.list, r.err = c.load(ctx, a, generation)
	})
}

// detach returns the context for work that several requests share. It keeps the trace of ctx.
func (c *Cache) detach(ctx context.Context) context.Context {
	return trace.ContextWithSpan(c.lifetime, trace.SpanFromContext(ctx))
}

// start returns the running refresh with a key. If there is none, it starts one that load fills in.
func (c *Cache) start(ctx context.Context, key refreshKey, load func(context.Context, *refresh)) *refresh {
	c.mu.Lock()
	defer c.mu.Unlock()
	if r, ok := c.refreshes[key]; ok {
		return r
	}
	r := &refresh{began: time.Now(), done: make(chan struct{})}
	if c.lifetime.Err() != nil {
		r.err = errTooSlow
		close(r.done)
		return r
	}
	c.refreshes[key] = r
	c.running.Go(func() {
		load(c.detach(ctx), r)
		r.shared = r.err == nil && r.list.fetchedAt.Before(r.began.Truncate(time.Microsecond))
		c.mu.Lock()
		delete(c.refreshes, key)
		c.mu.Unlock()
		close(r.done)
	})
	return r
}

func (r *refresh) wait(ctx context.Context) (*List, license.Source, error) {
	since := time.Now()
	select {
	case <-r.done:
	case <-ctx.Done():
		stopwatch.Add(ctx, since)
		return nil, license.Source{}, errTooSlow
	}
	if !r.shared {
		stopwatch.Add(ctx, since)
	}
	if r.err != nil {
		return nil, license.Source{}, r.err
	}
	return r.list, license.Source{FetchedAt: r.list.fetchedAt, Hit: r.shared}, nil
}

// load reads a fresh list from Redis if there is one, and otherwise fetches it from the provider. A
// lock in Redis lets one replica fetch while the others wait, for at most PeerWait.
func (c *Cache) load(ctx context.Context, a Account, generation string) (*List, error) {
	lock := c.redis.Lock("kw:fetch:"+a.ID+":"+generation, lockTTL)
	defer lock.Release(ctx)
	for giveUp := time.Now().Add(c.settings.PeerWait); ; {
		// A replica stores its list before it releases the lock. Taking the lock before looking in
		// Redis therefore ensures that a list that was just fetched is found.
		locked := lock.Take(ctx)
		if l := c.pull(ctx, a.ID, func(s stamp) bool { return c.fresh(a.ID, s, generation) }); l != nil {
			c.lists.Set(a.ID, l, l.bytes)
			return l, nil
		}
		if locked || time.Now().After(giveUp) {
			defer keepLocked(ctx, lock)()
			return c.fetch(ctx, a, generation)
		}
		select {
		case <-time.After(pollEvery):
		case <-ctx.Done():
			return nil, errTooSlow
		}
	}
}

// keep renews a lock until stop is called.
func keepLocked(ctx context.Context, lock redisconn.Lock) (stop func()) {
	stopped := make(chan struct{})
	go func() {
		for {
			select {
			case <-time.After(lockTTL / 3):
				lock.Take(ctx)
			case <-stopped:
				return
			}
		}
	}()
	return func() { stopped <- struct{}{} }
}
