package app_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/testkit/apptest"
	"keyward/internal/testkit/faultproxy"
)

var outages = map[string]func(*faultproxy.Proxy){"cut": (*faultproxy.Proxy).Cut, "silent": (*faultproxy.Proxy).Silence}

func awaitFresh(t *testing.T, reader apptest.Client) {
	t.Helper()
	apptest.Eventually(t, "the cache is in use", func() bool { return reader.Get(licenses).Header.Get("Cache-Status") == "keyward; hit" })
}

func TestWithoutRedis(t *testing.T) {
	t.Parallel()
	for name, fail := range outages {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := apptest.Start(t, apptest.Impatient)
			other, shop, limited := c.AddReplica(), c.Statamic(), c.Local()
			c.Admin.Patch(limited.Path(), `{"rate_limit_per_minute": 1}`).Is(t, 200)
			gone := shop.Issue(t, "gone.example.com")
			token, revoked := c.AddToken(t, shop, "{}")
			awaitFresh(t, shop.Client)
			awaitFresh(t, revoked.On(other))

			fail(c.Redis)
			calls := c.Sim.Calls("")
			assert.True(t, shop.Get(licenses).Meta(t).Stale)
			assert.Equal(t, calls, c.Sim.Calls(""))
			assert.Contains(t, string(shop.Get("/readyz").Is(t, 200).Body), `"redis":"down"`)
			limited.Get(licenses).Is(t, 200)
			limited.Get(licenses).Fails(t, 429, "rate_limited")

			made := shop.Keyed("once").Issue(t, "made.example.com")
			assert.Equal(t, made, shop.On(other).Keyed("once").Issue(t, "made.example.com"))
			assert.Equal(t, 2, c.Sim.Calls("POST"))
			shop.Delete(gone.Path()).Is(t, 204)
			assert.Equal(t, []apptest.License{made}, shop.Licenses(t))

			c.Admin.Delete(shop.Path()+"/tokens/"+token.ID).Is(t, 204)
			revoked.On(other).Get(licenses).Fails(t, 401, "unauthenticated")

			c.Redis.Restore()
			for _, r := range []*apptest.Replica{other, c.Replica} {
				awaitFresh(t, shop.On(r))
				assert.Equal(t, []apptest.License{made}, shop.On(r).Licenses(t))
				revoked.On(r).Get(licenses).Fails(t, 401, "unauthenticated")
			}
		})
	}
}

func TestAReplicaThatAloneIsCutOffFromRedis(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, "CACHE_TTL=1h")
	cutOff, redis := c.AddReplicaWithOwnRedisProxy()
	shop := c.Statamic()
	token, revoked := c.AddToken(t, shop, "{}")
	awaitFresh(t, revoked.On(cutOff))
	awaitFresh(t, shop.Client)
	redis.Cut()

	made := shop.On(cutOff).Issue(t, "made.example.com")
	apptest.Eventually(t, "the other replica lists its write", func() bool { return len(shop.Licenses(t)) == 1 })
	shop.On(cutOff).Patch(made.Path(), `{"reference": "client-1"}`).Is(t, 200)
	apptest.Eventually(t, "the other replica has its tags", func() bool {
		return len(apptest.Data[[]apptest.License](t, shop.Get(licenses+"?reference=client-1"))) == 1
	})
	c.AwaitCount(t, 0, "outdated_redis_keys")

	assert.Len(t, cutOff.Statements(func() { revoked.On(cutOff).Get("/api/me").Is(t, 200) }), 1)
	c.Admin.Delete(shop.Path()+"/tokens/"+token.ID).Is(t, 204)
	revoked.On(cutOff).Post(licenses, apptest.AnotherOrder).Fails(t, 401, "unauthenticated")
	c.Admin.Patch(shop.Path(), `{"active": false}`).Is(t, 200)
	shop.On(cutOff).Post(licenses, apptest.AnotherOrder).Fails(t, 401, "unauthenticated")
}

func TestAFlushedRedisForgetsNothingThatMatters(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	other, shop := c.AddReplica(), c.Statamic()
	token, revoked := c.AddToken(t, shop, "{}")
	awaitFresh(t, revoked.On(other))
	made := shop.Keyed("once").Issue(t, "shop.example.com")
	c.Admin.Delete(shop.Path()+"/tokens/"+token.ID).Is(t, 204)

	require.NoError(t, c.KV.FlushAll(t.Context()).Err())
	revoked.On(other).Get(licenses).Fails(t, 401, "unauthenticated")
	assert.Equal(t, []apptest.License{made}, shop.On(other).Licenses(t))
	assert.Equal(t, made, shop.On(other).Keyed("once").Issue(t, "shop.example.com"))
	assert.Equal(t, 1, c.Sim.Calls("POST"))
}

func TestWithoutPostgres(t *testing.T) {
	t.Parallel()
	for name, fail := range outages {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := apptest.Start(t, apptest.Impatient)
			shop, unseen, local := c.Statamic(), c.Statamic(), c.Local()
			made := shop.Issue(t, "shop.example.com")
			shop.Licenses(t)
			local.Licenses(t)

			fail(c.Postgres)
			calls := c.Sim.Calls("")
			assert.Equal(t, []apptest.License{made}, shop.Licenses(t))
			for _, refused := range []<-chan apptest.Answer{
				shop.Go("POST", licenses, apptest.AnotherOrder), shop.Keyed("once").Go("POST", licenses, apptest.AnotherOrder),
				shop.Async().Go("POST", licenses, apptest.AnotherOrder), shop.Go("PATCH", made.Path(), apptest.AnotherOrder),
				shop.Go("DELETE", made.Path(), ""), unseen.Go("GET", licenses, ""), local.Go("GET", licenses, ""),
			} {
				apptest.Await(t, refused).Fails(t, 503, "service_unavailable")
			}
			assert.Equal(t, calls, c.Sim.Calls(""))
			assert.Contains(t, string(shop.Get("/readyz").Is(t, 200).Body), `"postgres":"down"`)
			assert.Contains(t, apptest.Scrape(t, c.Replica), `keyward_store_up{store="postgres"} 0`)

			c.Postgres.Restore()
			apptest.Eventually(t, "a create succeeds", func() bool { return shop.Keyed("once").Post(licenses, apptest.AnotherOrder).Status == 201 })
			assert.Equal(t, 2, c.Sim.Calls("POST"))
		})
	}
}
