package httpapi_test

import (
	"fmt"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/testkit/apptest"
)

func TestAConsumersLimitHoldsAcrossReplicas(t *testing.T) {
	t.Parallel()
	const limit = 30
	c := apptest.Start(t)
	shop := c.Local()
	c.Admin.Patch(shop.Path(), `{"rate_limit_per_minute": 30}`).Is(t, 200)
	_, sibling := c.AddToken(t, shop, "{}")
	clients := []apptest.Client{shop.Client, sibling.On(c.AddReplica())}

	start, served := time.Now(), 0
	answer := shop.Get("/api/me")
	assert.Equal(t, "30", answer.Header.Get("X-Ratelimit-Limit"))
	assert.Equal(t, "29", answer.Header.Get("X-Ratelimit-Remaining"))
	assert.Equal(t, "2", answer.Header.Get("X-Ratelimit-Reset"))
	for ; answer.Status == 200; answer = clients[served%2].Get("/api/me") {
		served++
		require.LessOrEqual(t, served, limit+int(limit*time.Since(start).Minutes()))
	}
	answer.Fails(t, 429, "rate_limited")
	assert.GreaterOrEqual(t, served, limit)
	assert.Equal(t, "0", answer.Header.Get("X-Ratelimit-Remaining"))
	c.Local().Get("/api/me").Is(t, 200)

	wait, err := strconv.Atoi(answer.Header.Get("Retry-After"))
	require.NoError(t, err)
	time.Sleep(time.Duration(wait) * time.Second)
	shop.Get("/api/me").Is(t, 200)
}

func madeUp(c *apptest.Cluster, n int) apptest.Client { return c.Client(fmt.Sprintf("kw_%064x", n)) }

func TestMadeUpTokensSparePostgresAndRealTokens(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, "PUBLIC_RATE=2")
	replicas, shop := []*apptest.Replica{c.Replica, c.AddReplica()}, c.Local()
	shop.Get("/api/me").Is(t, 200)
	madeUp(c, 0).Get("/api/me").Fails(t, 401, "unauthenticated")

	for _, r := range replicas {
		sql := r.Statements(func() {
			for n := range 50 {
				assert.Contains(t, []int{401, 429}, madeUp(c, n).On(r).Get("/api/me").Status)
			}
		})
		assert.LessOrEqual(t, len(sql), 3)
		madeUp(c, 0).On(r).Get("/api/me").Fails(t, 429, "rate_limited")
		shop.On(r).Get("/api/me").Is(t, 200)
		c.Local().On(r).Get("/api/me").Is(t, 200)
	}
	assert.Len(t, c.KV.Keys(t.Context(), "kw:token:*[0-9a-f]").Val(), 4, "only real tokens leave a key")
}

func TestOneMadeUpTokenSentManyTimesAtOnceSparesPostgres(t *testing.T) {
	t.Parallel()
	const senders = 32
	c := apptest.Start(t, "PUBLIC_RATE=2")
	sql := c.Replica.Statements(func() {
		var flood sync.WaitGroup
		for range senders {
			flood.Go(func() {
				for range 20 {
					assert.Contains(t, []int{401, 429}, madeUp(c, 0).Get("/api/me").Status)
				}
			})
		}
		flood.Wait()
	})
	assert.LessOrEqual(t, len(sql), senders+3)
}

func TestOnlyATrustedProxyMayNameTheClient(t *testing.T) {
	t.Parallel()
	for proxies, want := range map[string]int{"": 429, "10.0.0.0/8": 429, "127.0.0.0/8": 401} {
		t.Run(proxies, func(t *testing.T) {
			t.Parallel()
			c := apptest.Start(t, "PUBLIC_RATE=1", "TRUSTED_PROXIES="+proxies)
			from := func(chain string) apptest.Answer { return madeUp(c, 0).With("X-Forwarded-For", chain).Get("/api/me") }
			from("192.0.2.1").Is(t, 401)
			from("192.0.2.9, 192.0.2.1").Is(t, 429)
			from("192.0.2.2").Is(t, want)
		})
	}
}
