package cache_test

import (
	"context"
	"crypto/rand"
	"iter"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/cache"
	"keyward/internal/fault"
	"keyward/internal/license"
	"keyward/internal/platform/redisconn"
	"keyward/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

var (
	lasting = cache.Settings{TTL: func(string) time.Duration { return time.Hour }, StaleFor: time.Hour, StaleWait: time.Hour, PeerWait: time.Hour}
	errDown = fault.New(fault.ProviderError, "the provider is down")
)

// account is a provider's list and its journal. It starts with one license, lic_first.
type account struct {
	license.Driver
	cache.History
	id    string
	redis *redisconn.Client

	sites      []license.License
	morePages  int
	err        error
	meanwhile  func() // runs after a list is read, and before it is returned
	fetches    atomic.Int64
	written    []license.Written
	historyErr error
}

func (a *account) Ready() error { return nil }

func (a *account) Each(_ context.Context, visit func(license.License)) (int, error) {
	a.fetches.Add(1)
	for _, l := range a.sites {
		visit(l)
	}
	if f := a.meanwhile; f != nil {
		a.meanwhile = nil
		f()
	}
	return 1 + a.morePages, a.err
}

func (a *account) Since(context.Context, string, time.Time) ([]license.Written, error) {
	return a.written, a.historyErr
}

func (a *account) Listed(context.Context, string, iter.Seq[license.License]) error { return nil }

func (a *account) ref() cache.Account { return cache.Account{ID: a.id, Driver: a} }

func (a *account) replica(t *testing.T, s cache.Settings) *cache.Cache {
	t.Helper()
	c := cache.New(a.redis, a, s)
	t.Cleanup(c.Close)
	return c
}

func (a *account) read(t *testing.T, c *cache.Cache) (ids []string, source license.Source) {
	t.Helper()
	list, source, err := c.Read(t.Context(), a.ref())
	require.NoError(t, err)
	for _, l := range list.Page(license.Query{Limit: 10}, cache.Narrowing{}).Items {
		ids = append(ids, l.ID)
	}
	return ids, source
}

func (a *account) failsToRead(t *testing.T, c *cache.Cache) {
	t.Helper()
	_, _, err := c.Read(t.Context(), a.ref())
	assert.ErrorIs(t, err, a.err)
}

func check(t *testing.T, rules map[string]func(*testing.T, *account)) {
	t.Helper()
	redis, err := redisconn.Open(testenv.Redis(t).URL(), false, time.Minute, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, redis.Close()) })
	for name, rule := range rules {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rule(t, &account{id: rand.Text(), redis: redis, sites: []license.License{{ID: "lic_first"}}})
		})
	}
}

func TestFreshLists(t *testing.T) {
	t.Parallel()
	check(t, map[string]func(*testing.T, *account){
		"a writer sees a write made since its request arrived": func(t *testing.T, a *account) {
			c, key := a.replica(t, lasting), cache.GenerationKey(a.id)
			a.read(t, c)
			request := new(redisconn.Prefetch).Attach(t.Context())
			atArrival, err := a.redis.Marker(request, key)
			require.NoError(t, err)
			redisconn.Prefetched(request, redisconn.PerMarker{key}, redisconn.PerMarker{atArrival})
			a.replica(t, lasting).Invalidate(t.Context(), a.id)

			_, source, err := c.Current(request, a.ref())
			require.NoError(t, err)
			assert.False(t, source.Hit)
		},
		"concurrent misses on two replicas make one call": func(t *testing.T, a *account) {
			var readers sync.WaitGroup
			for _, c := range []*cache.Cache{a.replica(t, lasting), a.replica(t, lasting)} {
				for range 5 {
					readers.Go(func() {
						_, _, err := c.Read(t.Context(), a.ref())
						assert.NoError(t, err)
					})
				}
			}
			readers.Wait()
			assert.EqualValues(t, 1, a.fetches.Load())
		},
		"a slow list that overlaps a write is never taken for fresh": func(t *testing.T, a *account) {
			reader, writer := a.replica(t, lasting), a.replica(t, lasting)
			a.meanwhile = func() {
				a.sites = []license.License{{ID: "lic_second"}}
				writer.Invalidate(t.Context(), a.id)
			}
			ids, _ := a.read(t, reader)
			require.Equal(t, []string{"lic_first"}, ids)

			for _, c := range []*cache.Cache{reader, writer} {
				ids, source := a.read(t, c)
				assert.Equal(t, []string{"lic_second"}, ids)
				assert.False(t, source.Stale)
			}
			assert.EqualValues(t, 2, a.fetches.Load())
		},
	})
}

func TestStaleLists(t *testing.T) {
	t.Parallel()
	check(t, map[string]func(*testing.T, *account){
		"one serves from the end of its TTL to the end of StaleFor": func(t *testing.T, a *account) {
			expired := lasting
			expired.TTL = func(string) time.Duration { return 0 }
			c := a.replica(t, expired)
			a.read(t, c)
			a.sites, a.err = nil, errDown
			ids, source := a.read(t, c)
			assert.Equal(t, []string{"lic_first"}, ids)
			assert.True(t, source.Stale)

			expired.StaleFor = 0
			a.failsToRead(t, a.replica(t, expired))
		},
		"one has the writes since its fetch, and a delete is final": func(t *testing.T, a *account) {
			c := outdated(t, a, errDown)
			a.written = []license.Written{
				{ID: "lic_first"}, {ID: "lic_first", License: &a.sites[0]}, {ID: "lic_second", License: &license.License{ID: "lic_second"}},
			}
			ids, _ := a.read(t, c)
			assert.Equal(t, []string{"lic_second"}, ids)
		},
		"none is served without those writes": func(t *testing.T, a *account) {
			a.historyErr = assert.AnError
			a.failsToRead(t, outdated(t, a, errDown))
		},
		"none hides a refused credential": func(t *testing.T, a *account) {
			a.failsToRead(t, outdated(t, a, fault.New(fault.ProviderAuthFailed, "the token was revoked")))
		},
		"none is served to another account": func(t *testing.T, a *account) {
			c := outdated(t, a, errDown)
			a.id = rand.Text()
			a.failsToRead(t, c)
		},
		"none is served to a caller who needs the truth": func(t *testing.T, a *account) {
			c := outdated(t, a, errDown)
			_, _, err := c.Current(t.Context(), a.ref())
			assert.ErrorIs(t, err, errDown)
			_, _, err = c.Fetch(t.Context(), a.ref())
			assert.ErrorIs(t, err, errDown)
		},
	})
}

// outdated returns a replica whose list a write has overtaken, and makes refreshes fail.
func outdated(t *testing.T, a *account, err error) *cache.Cache {
	t.Helper()
	c := a.replica(t, lasting)
	a.read(t, c)
	c.Invalidate(t.Context(), a.id)
	a.err = err
	return c
}
