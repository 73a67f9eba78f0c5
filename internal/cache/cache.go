// Package cache caches each outside account's list of licenses. Redis holds the list as JSON for
// all replicas, and each replica holds a decoded and indexed copy.
//
// Every account has a generation, which is a random value in Redis that each write through Keyward
// replaces. A list is fresh if it was fetched under the current generation and is younger than the
// account's TTL.
//
// If a driver can get a single license, its list is kept as a mirror instead. A mirror outlives a
// write, because the journal's writes are laid over it.
package cache

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"keyward/internal/license"
	"keyward/internal/platform/memo"
	"keyward/internal/platform/redisconn"
)

const (
	// maxBytes is the most memory for decoded lists. An evicted list is read from Redis again.
	maxBytes = 64 << 20
	// maxFallbackBytes is the most memory for the patched copies of stale lists.
	maxFallbackBytes = 16 << 20
)

// Settings say how long a list may be used.
type Settings struct {
	// TTL is how long a list is fresh if nothing is written through Keyward.
	TTL func(account string) time.Duration
	// StaleFor is how long a list is kept after its TTL, to be served if the provider fails.
	StaleFor time.Duration
	// StaleWait is how long a read waits for a refresh if it has a list to fall back on.
	StaleWait time.Duration
	// PeerWait is how long to wait for another replica's fetch.
	PeerWait time.Duration
	// FirstWait is how long reads wait for a mirror's fetch if they have nothing to fall back on.
	FirstWait time.Duration
}

// Account identifies an outside account, and holds the driver that fetches its list.
type Account struct {
	ID     string
	Driver license.Driver
}

// Cache serves the accounts' lists. It is safe for concurrent use.
type Cache struct {
	redis    *redisconn.Client
	settings Settings
	lists    memo.Cache[*List]
	history  History

	fallbacks memo.Cache[fallback]
	patching  singleflight.Group
	// localGenerations take the place of the accounts' generations on this replica while Redis is
	// down.
	localGenerations memo.Cache[string]

	mirrors  memo.Cache[kept]
	failures memo.Cache[failure]
	singles  memo.Cache[single]
	plans    memo.Cache[planList]
	getting  singleflight.Group

	// Many requests share a refresh, so it runs under lifetime and not under a request's context.
	lifetime context.Context
	stop     context.CancelFunc
	running  sync.WaitGroup

	mu        sync.Mutex
	refreshes map[refreshKey]*refresh
}

// New returns an empty cache, which the caller closes.
func New(redis *redisconn.Client, history History, settings Settings) *Cache {
	lifetime, stop := context.WithCancel(context.Background())
	return &Cache{
		redis:            redis,
		settings:         settings,
		lists:            memo.New[*List](maxBytes),
		history:          history,
		fallbacks:        memo.New[fallback](maxFallbackBytes),
		localGenerations: memo.New[string](10_000),
		mirrors:          memo.New[kept](maxMirrorBytes),
		failures:         memo.New[failure](10_000),
		singles:          memo.New[single](maxSingleBytes),
		plans:            memo.New[planList](maxPlans),
		lifetime:         lifetime,
		stop:             stop,
		refreshes:        map[refreshKey]*refresh{},
	}
}

// Close stops the refreshes that are still running.
func (c *Cache) Close() {
	c.mu.Lock()
	c.stop()
	c.mu.Unlock()
	c.running.Wait()
}

// Current returns a list that includes every write made through Keyward. It never falls back on a
// stale list.
func (c *Cache) Current(ctx context.Context, a Account) (*List, license.Source, error) {
	generation := c.generation(ctx, a.ID)
	if generation == "" {
		return c.Fetch(ctx, a)
	}
	if cached, ok := c.lists.Get(a.ID); ok && c.fresh(a.ID, cached.stamp, generation) {
		return cached, license.Source{FetchedAt: cached.fetchedAt, Hit: true}, nil
	}
	return c.refresh(ctx, a, generation).wait(ctx)
}

// Seen finds a license by id or key in the last list that was fetched, even if that list is stale.
// It never calls the provider.
func (c *Cache) Seen(ctx context.Context, account, ref string) (license.License, bool) {
	if l := c.lastGood(ctx, account); l != nil {
		return l.Find(ref)
	}
	return license.License{}, false
}

// Fetch always asks the provider for the list, and caches the result. It does not share a fetch
// that is already under way.
func (c *Cache) Fetch(ctx context.Context, a Account) (*List, license.Source, error) {
	l, err := c.fetch(ctx, a, c.generation(ctx, a.ID))
	if err != nil {
		return nil, license.Source{}, err
	}
	return l, license.Source{FetchedAt: l.fetchedAt}, nil
}

func (c *Cache) fetch(ctx context.Context, a Account, generation string) (*List, error) {
	s := stamp{generation: generation, fetchedAt: time.Now().UTC().Truncate(time.Microsecond)}
	var all []license.License
	if _, err := a.Driver.Each(ctx, func(l license.License) { all = append(all, l) }); err != nil {
		return nil, err
	}
	l := newList(s, all)
	c.lists.Set(a.ID, l, l.bytes)
	c.push(ctx, a.ID, l)
	c.noteListed(ctx, a.ID, l)
	return l, nil
}

// noteListed tells the journal what an account has listed. A read must work without Postgres, so a
// failure is ignored. The next listing tells the journal again.
func (c *Cache) noteListed(ctx context.Context, account string, l *List) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	_ = c.history.Listed(ctx, account, l.All())
}

func (c *Cache) fresh(account string, s stamp, generation string) bool {
	return generation != "" && s.generation == generation && time.Since(s.fetchedAt) < c.settings.TTL(account)
}
