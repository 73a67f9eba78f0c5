package devstack_test

import (
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/app/devstack"
)

func TestRedisComesBackEmptyOnTheSamePort(t *testing.T) {
	t.Parallel()
	server, err := devstack.StartRedis(t.Context(), t.TempDir(), "--maxclients", "77")
	require.NoError(t, err)
	stopInCleanup(t, server.Stop)
	assert.False(t, server.InProcess())

	client := redisClient(t, server)
	require.NoError(t, client.Set(t.Context(), "k", "v", 0).Err())
	require.NoError(t, server.Stop())
	require.NoError(t, server.Start(t.Context()))

	require.ErrorIs(t, client.Get(t.Context(), "k").Err(), redis.Nil)
	assert.Equal(t, "77", client.ConfigGet(t.Context(), "maxclients").Val()["maxclients"])
}

func TestRedisSaysWhyItDidNotStart(t *testing.T) {
	t.Parallel()
	_, err := devstack.StartRedis(t.Context(), t.TempDir(), "--no-such-setting", "1")
	assert.ErrorContains(t, err, "no-such-setting")
}

func TestWithoutRedisServer(t *testing.T) {
	t.Setenv("PATH", t.TempDir())

	_, err := devstack.StartRedis(t.Context(), t.TempDir())
	require.ErrorIs(t, err, devstack.ErrNoRedisServer)
	require.ErrorContains(t, err, "apt-get install redis-server")

	server, err := devstack.StartAnyRedis(t.Context(), t.TempDir())
	require.NoError(t, err)
	stopInCleanup(t, server.Stop)
	assert.True(t, server.InProcess())

	client := redisClient(t, server)
	require.NoError(t, client.Set(t.Context(), "k", "v", 100*time.Millisecond).Err())
	assert.Eventually(t, func() bool {
		n, err := client.Exists(t.Context(), "k").Result()
		return err == nil && n == 0
	}, patience, 10*time.Millisecond, "the key never expired")
}

func redisClient(t *testing.T, server *devstack.Redis) *redis.Client {
	t.Helper()
	options, err := redis.ParseURL(server.URL())
	require.NoError(t, err)
	client := redis.NewClient(options)
	stopInCleanup(t, client.Close)
	return client
}
