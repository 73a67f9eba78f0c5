package cache

import (
	"context"
	"crypto/rand"
	"slices"
	"time"

	"keyward/internal/fault"
	"keyward/internal/license"
	"keyward/internal/observe/stopwatch"
)

// fallbackLife is how long a patched list is used without asking the journal
// again. It bounds what is missed while Redis cannot announce writes.
const fallbackLife = time.Second

// History is the journal's record of what providers have confirmed.
type History interface {
	// Since returns an account's writes since the given time, oldest first.
	Since(ctx context.Context, account string, t time.Time) ([]license.Written, error)
}

// fallback is the last good list, patched with the writes since its fetch.
type fallback struct {
	list       *List
	writes     int
	generation string
	madeAt     time.Time
}

// Read is Current, except that it falls back on a stale list if the refresh
// fails or is slow, or if Redis cannot say whether the list is fresh.
func (c *Cache) Read(ctx context.Context, a Account) (*List, license.Source, error) {
	generation, _ := c.redis.MarkerAtArrival(ctx, GenerationKey(a.ID))
	held, ok := c.lists.Get(a.ID)
	if ok && c.fresh(a.ID, held.stamp, generation) {
		return held, license.Source{FetchedAt: held.fetchedAt, Hit: true}, nil
	}
	if ok && ((generation == "" && time.Since(held.fetchedAt) < c.settings.TTL(a.ID)) || a.Driver.Ready() != nil) {
		if l := c.stale(ctx, a.ID, generation); l != nil {
			return staleAnswer(l)
		}
	}

	asked := time.Now()
	r := c.refresh(ctx, a, generation)
	good := r.endsWithin(ctx, c.settings.StaleWait) && r.err == nil
	// Without generations, a fetch that was already under way may lack a write.
	late := generation == "" && r.began.Before(asked)
	if (!good || late) && !r.rejected() {
		if l := c.stale(ctx, a.ID, generation); l != nil {
			return staleAnswer(l)
		}
	}
	l, source, err := r.wait(ctx)
	if err == nil && late {
		if patched := c.stale(ctx, a.ID, generation); patched != nil {
			l = patched
		}
		return staleAnswer(l)
	}
	return l, source, err
}

func staleAnswer(l *List) (*List, license.Source, error) {
	return l, license.Source{FetchedAt: l.fetchedAt, Hit: true, Stale: true}, nil
}

// endsWithin counts from the start of the refresh, so that only the first
// readers wait for one that hangs.
func (r *refresh) endsWithin(ctx context.Context, patience time.Duration) bool {
	since := time.Now()
	select {
	case <-r.done:
	case <-time.After(patience - time.Since(r.began)):
	case <-ctx.Done():
	}
	ended := r.ended()
	if !ended || !r.shared {
		stopwatch.Add(ctx, since)
	}
	return ended
}

func (r *refresh) ended() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

// rejected reports a refused credential, which a stale list must not hide.
func (r *refresh) rejected() bool { return r.ended() && fault.Is(r.err, fault.ProviderAuthFailed) }

// stale returns the fallback, or nil if there is none that can be trusted.
func (c *Cache) stale(ctx context.Context, account, generation string) *List {
	if generation == "" {
		generation = c.standIns.GetOrSet(account, rand.Text(), 1)
	}
	last, _ := c.fallbacks.Get(account)
	if last.generation == generation && time.Since(last.madeAt) < fallbackLife {
		return last.list
	}
	l, _, _ := c.patching.Do(account+generation, func() (any, error) {
		return c.patch(context.WithoutCancel(ctx), account, generation, last), nil
	})
	return l.(*List)
}

func (c *Cache) patch(ctx context.Context, account, generation string, last fallback) *List {
	next := fallback{generation: generation, madeAt: time.Now()}
	base := c.lastGood(ctx, account)
	if base == nil {
		return nil
	}
	var writes []license.Written
	if base.generation != generation {
		var err error
		if writes, err = c.history.Since(ctx, account, base.fetchedAt); err != nil {
			return nil // better no answer than a deleted license
		}
	}
	switch next.writes = len(writes); {
	case next.writes == 0:
		next.list = base
	case next.writes == last.writes && last.list.fetchedAt.Equal(base.fetchedAt) && last.generation == generation:
		next.list = last.list
	default:
		next.list = base.with(writes)
	}
	c.fallbacks.Set(account, next, next.list.bytes)
	return next.list
}

// lastGood returns the newer of this replica's list and the one in Redis.
func (c *Cache) lastGood(ctx context.Context, account string) *List {
	held, ok := c.lists.Get(account)
	if pulled := c.pull(ctx, account, func(s stamp) bool { return !ok || s.fetchedAt.After(held.fetchedAt) }); pulled != nil {
		c.lists.Set(account, pulled, pulled.bytes)
		held = pulled
	}
	if held == nil || time.Since(held.fetchedAt) > c.settings.TTL(account)+c.settings.StaleFor {
		return nil
	}
	return held
}

// with returns a copy of l after the writes. A delete is final, whatever the order.
func (l *List) with(writes []license.Written) *List {
	latest := map[string]*license.License{}
	for _, w := range writes {
		if before, seen := latest[w.ID]; !seen || before != nil {
			latest[w.ID] = w.License
		}
	}
	licenses := slices.DeleteFunc(slices.Clone(l.licenses), func(one license.License) bool {
		_, written := latest[one.ID]
		return written
	})
	for _, one := range latest {
		if one != nil {
			licenses = append(licenses, *one)
		}
	}
	return newList(l.stamp, licenses)
}
