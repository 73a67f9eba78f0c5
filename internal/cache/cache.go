// Package cache keeps the lists of outside providers: as plain data in Redis,
// and decoded and indexed on each replica.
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

// maxBytes bounds the decoded lists, and maxFallbackBytes the patched copies of
// stale ones. A list that is evicted comes back from Redis.
const maxBytes, maxFallbackBytes = 64 << 20, 16 << 20

// Settings say how long a list may be used.
type Settings struct {
	// TTL is how long a list is fresh if nothing is written through Keyward.
	TTL func(account string) time.Duration
	// StaleFor is how long it is kept after that.
	StaleFor time.Duration
	// StaleWait is how long a read waits for a refresh if it has a list to fall back on.
	StaleWait time.Duration
	// PeerWait is how long to wait for another replica's fetch.
	PeerWait time.Duration
}

// Account is whose list is wanted, and where to fetch it.
type Account struct {
	ID     string
	Driver license.Driver
}

// Cache serves lists.
type Cache struct {
	redis    *redisconn.Client
	settings Settings
	lists    memo.Cache[*List]
	history  History

	fallbacks memo.Cache[fallback]
	patching  singleflight.Group
	// standIns are this replica's own generations, for while Redis is down.
	standIns memo.Cache[string]

	// life is the context of refreshes, which belong to no one request.
	life    context.Context
	end     context.CancelFunc
	running sync.WaitGroup

	mu        sync.Mutex
	refreshes map[refreshKey]*refresh
}

// New returns an empty cache, which the caller closes.
func New(redis *redisconn.Client, history History, settings Settings) *Cache {
	life, end := context.WithCancel(context.Background())
	return &Cache{
		redis: redis, settings: settings, life: life, end: end, refreshes: map[refreshKey]*refresh{},
		lists: memo.New[*List](maxBytes), history: history,
		fallbacks: memo.New[fallback](maxFallbackBytes), standIns: memo.New[string](10_000),
	}
}

// Close stops the refreshes that are still running.
func (c *Cache) Close() {
	c.mu.Lock()
	c.end()
	c.mu.Unlock()
	c.running.Wait()
}

// Current returns a list that has every write made through Keyward.
func (c *Cache) Current(ctx context.Context, a Account) (*List, license.Source, error) {
	generation := c.generation(ctx, a.ID)
	if generation == "" {
		return c.Fetch(ctx, a)
	}
	if held, ok := c.lists.Get(a.ID); ok && c.fresh(a.ID, held.stamp, generation) {
		return held, license.Source{FetchedAt: held.fetchedAt, Hit: true}, nil
	}
	return c.refresh(ctx, a, generation).wait(ctx)
}

// Seen looks in the last list that was fetched, however old, and never asks the provider.
func (c *Cache) Seen(ctx context.Context, account, ref string) (license.License, bool) {
	if l := c.lastGood(ctx, account); l != nil {
		return l.Find(ref)
	}
	return license.License{}, false
}

// Fetch returns a list that the provider was asked for after the call began.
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
	return l, nil
}

func (c *Cache) fresh(account string, s stamp, generation string) bool {
	return generation != "" && s.generation == generation && time.Since(s.fetchedAt) < c.settings.TTL(account)
}
