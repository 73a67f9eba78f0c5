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
	// lockLife is short, and renewed, so that a replica that dies while it
	// fetches does not hold up the others.
	lockLife = 3 * time.Second
	// pollEvery is how often a replica looks for the list that another fetches.
	pollEvery = 20 * time.Millisecond
)

var errTooSlow = fault.New(fault.ProviderUnavailable, "the provider's list did not arrive in time")

type refreshKey struct{ account, generation string }

// refresh is the one load that all of a replica's misses in a generation share.
type refresh struct {
	began time.Time
	done  chan struct{}
	// These are set before done is closed.
	list   *List
	shared bool // another replica had fetched the list already
	err    error
}

// refresh joins the load for a generation, or starts it.
func (c *Cache) refresh(ctx context.Context, a Account, generation string) *refresh {
	key := refreshKey{a.ID, generation}
	c.mu.Lock()
	defer c.mu.Unlock()
	if r, ok := c.refreshes[key]; ok {
		return r
	}
	r := &refresh{began: time.Now(), done: make(chan struct{})}
	if c.life.Err() != nil {
		r.err = errTooSlow
		close(r.done)
		return r
	}
	c.refreshes[key] = r
	detached := trace.ContextWithSpan(c.life, trace.SpanFromContext(ctx))
	c.running.Go(func() {
		r.list, r.err = c.load(detached, a, generation)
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

// load takes the list from Redis, or else fetches it under a lock that the
// other replicas wait for.
func (c *Cache) load(ctx context.Context, a Account, generation string) (*List, error) {
	lock := c.redis.Lock("kw:fetch:"+a.ID+":"+generation, lockLife)
	defer lock.Release(ctx)
	for giveUp := time.Now().Add(c.settings.PeerWait); ; {
		// The lock comes first: its last holder stored the list before letting go.
		mine := lock.Take(ctx)
		if l := c.pull(ctx, a.ID, func(s stamp) bool { return c.fresh(a.ID, s, generation) }); l != nil {
			c.lists.Set(a.ID, l, l.bytes)
			return l, nil
		}
		if mine || time.Now().After(giveUp) {
			defer keep(ctx, lock)()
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
func keep(ctx context.Context, lock redisconn.Lock) (stop func()) {
	stopped := make(chan struct{})
	go func() {
		for {
			select {
			case <-time.After(lockLife / 3):
				lock.Take(ctx)
			case <-stopped:
				return
			}
		}
	}()
	return func() { stopped <- struct{}{} }
}
