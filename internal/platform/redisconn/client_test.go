package redisconn_test

import (
	"context"
	"log/slog"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/platform/redisconn"
	"keyward/internal/testkit/faultproxy"
	"keyward/internal/testkit/testenv"
)

var discard = slog.New(slog.DiscardHandler)

func open(t *testing.T, url string) *redisconn.Client {
	t.Helper()
	c, err := redisconn.Open(url, false, time.Second, discard)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, c.Close()) })
	require.NoError(t, c.Ping(t.Context()).Err())
	return c
}

// pair returns two clients of one server. Only the first goes through the proxy.
func pair(t *testing.T) (c, other *redisconn.Client, proxy *faultproxy.Proxy) {
	t.Helper()
	server := testenv.Redis(t)
	proxy, through := testenv.Proxy(t, server.URL())
	return open(t, through), open(t, server.URL()), proxy
}

func eventually(t *testing.T, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, 20*time.Second, 5*time.Millisecond)
}

func probeUntilUp(t *testing.T, c *redisconn.Client) {
	t.Helper()
	eventually(t, func() bool {
		c.Probe(t.Context())
		return c.Up()
	})
}

func TestAfterOneFailureNothingIsSentUntilAProbeGetsThrough(t *testing.T) {
	t.Parallel()
	for name, fail := range map[string]func(*faultproxy.Proxy){
		"gone": (*faultproxy.Proxy).Cut, "silent": (*faultproxy.Proxy).Silence,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c, _, proxy := pair(t)
			fail(proxy)
			require.Error(t, c.Ping(t.Context()).Err())
			c.Probe(t.Context())
			require.False(t, c.Up())

			proxy.Restore()
			assert.ErrorIs(t, c.Get(t.Context(), "unsent").Err(), redisconn.ErrDown)
			assert.ErrorIs(t, c.Replace(t.Context(), "unsent"), redisconn.ErrDown)
			assert.Zero(t, proxy.Count("unsent"))

			probeUntilUp(t, c)
			assert.NoError(t, c.Ping(t.Context()).Err())
		})
	}
}

func TestAMissOrACallerWhoLeftIsNoOutage(t *testing.T) {
	t.Parallel()
	c := open(t, testenv.Redis(t).URL())
	left, hangUp := context.WithCancel(t.Context())
	hangUp()
	assert.ErrorIs(t, c.Get(left, "missing").Err(), redis.Nil)
	assert.True(t, c.Up())
}

func TestABadURLIsNamedWithoutItsPassword(t *testing.T) {
	t.Parallel()
	for url, sentinel := range map[string]bool{
		"redis://:hunter2@redis.example:port": false,
		"http://:hunter2@redis.example":       false,
		"redis://:hunter2@redis.example":      true,
	} {
		_, err := redisconn.Open(url, sentinel, time.Second, discard)
		require.ErrorContains(t, err, "REDIS_URL")
		assert.NotContains(t, err.Error(), "hunter2")
	}
}
