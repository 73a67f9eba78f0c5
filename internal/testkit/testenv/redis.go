package testenv

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"keyward/internal/app/devstack"
)

// Redis starts a redis-server that belongs to t and stops when t ends.
func Redis(t testing.TB) *devstack.Redis {
	t.Helper()
	server, err := devstack.StartRedis(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := server.Stop(); err != nil {
			t.Error(err)
		}
	})
	return server
}

var spareRedis freeList[*devstack.Redis]

// WarmRedis returns the URL of an empty Redis, which no other test uses until t
// ends. The next test gets it afterwards, unless t has used CONFIG.
func WarmRedis(t testing.TB) string {
	t.Helper()
	server, ok := spareRedis.take()
	if !ok {
		var err error
		server, err = devstack.StartRedis(t.Context(), t.TempDir())
		require.NoError(t, err)
	}
	t.Cleanup(func() {
		client := redis.NewClient(&redis.Options{Addr: server.Addr()})
		defer client.Close()
		ctx := context.Background()
		used, err := client.Info(ctx, "commandstats").Result()
		if errors.Join(err, client.FlushAll(ctx).Err(), client.ScriptFlush(ctx).Err()) != nil || strings.Contains(used, "cmdstat_config") {
			require.NoError(t, server.Stop())
		} else {
			spareRedis.put(server)
		}
	})
	return server.URL()
}

func stopSpareRedis() (err error) {
	for _, server := range spareRedis.items {
		err = errors.Join(err, server.Stop())
	}
	return err
}
