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

// fallbackTTL is how long a patched list is used before the journal is read again. It limits how
// long another replica's write stays unseen while Redis is down.
const fallbackTTL = time.Second

// fallback is the last list that was fetched successfully, patched with the writes that Keyward has
// made since.
type fallback struct {
	list       *List
	writes     int
	generation string
	madeAt     time.Time
}

// Read is like Current, but falls back on a stale list if the refresh fails or is slow, or if Redis
// is down and so cannot confirm that the list is fresh.
func (c *Cache) Read(ctx context.Context, a Account) (*List, license.Source, error) {
	generation, _ := c.redis.MarkerAtArrival(ctx, GenerationKey(a.ID))
	cached, ok := c.lists.Get(a.ID)
	if ok && c.fresh(a.ID, cached.stamp, generation) {
		return cached, license.Source{FetchedAt: cached.fetchedAt, Hit: true}, nil
	}
	// Answer without waiting for the provider if Redis is down and the list is within its TTL, or
	// if a breaker is open.
	if ok && ((generation == "" && time.Since(cached.fetchedAt) < c.settings.TTL(a.ID)) || a.Driver.Ready() != nil) {
		if l := c.stale(ctx, a.ID, generation); l != nil {
			return staleAnswer(l)
		}
	}

	asked := time.Now()
	r := c.refresh(ctx, a, generation)
	succeeded := r.endsWithin(ctx, c.settings.StaleWait) && r.err == nil
	// While Redis is down there are no generations to keep fetches apart, so this read may have
	// joined a fetch that began before a recent write.
	mayLackWrite := generation == "" && r.began.Before(asked)
	if (!succeeded || mayLackWrite) && !r.rejected() {
		if l := c.stale(ctx, a.ID, generation); l != nil {
			return staleAnswer(l)
		}
	}
	l, source, err := r.wait(ctx)
	if err == nil && mayLackWrite {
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

// endsWithin waits for the refresh, and reports whether it has ended. The timeout counts from the
// start of the refresh, so if a refresh hangs, only the first readers wait for it.
func (r *refresh) endsWithin(ctx context.Context, timeout time.Duration) bool {
	since := time.Now()
	select {
	case <-r.done:
	case <-time.After(timeout - time.Since(r.began)):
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

// rejected reports whether the provider refused the account's token. The caller must see that
// error, so a stale list is not served instead.
func (r *refresh) rejected() bool { return r.ended() && fault.Is(r.err, fault.ProviderAuthFailed) }

// stale returns the account's fallback list. It returns nil if there is no usable list, or if the
// writes since its fetch cannot be read.
func (c *Cache) stale(ctx context.Context, account, generation string) *List {
	if generation == "" {
		generation = c.localGenerations.GetOrSet(account, rand.Text(), 1)
	}
	last, _ := c.fallbacks.Get(account)
	if last.generation == generation && time.Since(last.madeAt) < fallbackTTL {
		return last.list
	}
	l, _, _ := c.patching.Do(account+generation, func() (any, error) {
		return c.patch(context.WithoutCancel(ctx), account, generation, last), nil
	})
	return l.(*List)
}

// patch builds and stores a new fallback. It reuses the list of the previous fallback, last, if
// nothing has been written since.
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
			// Without the writes the list could show a deleted license, which is worse than an error.
			return nil
		}
	}
	next.writes = len(writes)
	switch {
	case next.writes == 0:
		next.list = base
	case next.writes == last.writes && last.list.fetchedAt.Equal(base.fetchedAt) && last.generation == generation:
		next.list = last.list
	default:
		next.list = base.withWrites(writes)
	}
	c.fallbacks.Set(account, next, next.list.bytes)
	return next.list
}

// lastGood returns the newer of this replica's list and the list in Redis. It returns nil if there
// is no list, or if the list is too old to serve even as stale.
func (c *Cache) lastGood(ctx context.Context, account string) *List {
	cached, ok := c.lists.Get(account)
	if pulled := c.pull(ctx, account, func(s stamp) bool { return !ok || s.fetchedAt.After(cached.fetchedAt) }); pulled != nil {
		c.lists.Set(account, pulled, pulled.bytes)
		cached = pulled
	}
	if cached == nil || time.Since(cached.fetchedAt) > c.settings.TTL(account)+c.settings.StaleFor {
		return nil
	}
	return cached
}

// withWrites returns a copy of l with the writes applied.
func (l *List) withWrites(writes []license.Written) *List {
	latest := latestOf(writes)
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
