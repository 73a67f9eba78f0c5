package redisconn_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/platform/redisconn"
	"keyward/internal/testkit/testenv"
)

func marker(t *testing.T, c *redisconn.Client, key string) string {
	t.Helper()
	m, err := c.Marker(t.Context(), key)
	require.NoError(t, err)
	return m
}

func TestMarkerHoldsUntilItIsReplaced(t *testing.T) {
	t.Parallel()
	c, other, _ := pair(t)
	a, b := marker(t, c, "a"), marker(t, c, "b")
	c.Probe(t.Context())
	assert.Equal(t, a, marker(t, other, "a"))

	require.NoError(t, other.Replace(t.Context(), "a"))
	assert.NotEqual(t, a, marker(t, c, "a"))
	assert.Equal(t, b, marker(t, c, "b"))
}

func TestMarkerDoesNotRepeatAfterAFlush(t *testing.T) {
	t.Parallel()
	c, _, _ := pair(t)
	before := marker(t, c, "a")
	require.NoError(t, c.FlushAll(t.Context()).Err())
	assert.NotEqual(t, before, marker(t, c, "a"))
}

func TestAFailedReplaceIsMadeGoodWhenRedisReturns(t *testing.T) {
	t.Parallel()
	c, other, proxy := pair(t)
	before := marker(t, other, "a")
	proxy.Cut()
	require.Error(t, c.Replace(t.Context(), "a"))
	require.Equal(t, before, marker(t, other, "a"))

	proxy.Restore()
	probeUntilUp(t, c)
	assert.NotEqual(t, before, marker(t, other, "a"))
}

func TestMarkersOnARestartedServerAreNotTrusted(t *testing.T) {
	t.Parallel()
	server := testenv.Redis(t)
	c := open(t, server.URL())
	before := marker(t, c, "a")
	stored := c.Get(t.Context(), "a").Val()

	require.NoError(t, server.Stop())
	require.NoError(t, server.Start(t.Context()))
	restorer := open(t, server.URL())
	require.NoError(t, restorer.Set(t.Context(), "a", stored, 0).Err())
	require.Equal(t, before, marker(t, restorer, "a"))

	assert.NotEqual(t, before, marker(t, c, "a"))
}
