package app_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/app/devstack"
	"keyward/internal/testkit/apptest"
	"keyward/internal/testkit/testenv"
)

// startSentinel returns the address of a sentinel that watches master as "keyward".
func startSentinel(t *testing.T, master string) string {
	t.Helper()
	addr, err := devstack.FreeAddr()
	require.NoError(t, err)
	_, port, _ := strings.Cut(addr, ":")
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "sentinel.conf"), fmt.Appendf(nil,
		"bind 127.0.0.1\nport %s\nsentinel monitor keyward %s 1\n"+
			"sentinel down-after-milliseconds keyward 1000\nsentinel failover-timeout keyward 3000\n",
		port, strings.Replace(master, ":", " ", 1)), 0o600))
	cmd := exec.CommandContext(t.Context(), "redis-server", "sentinel.conf", "--sentinel")
	cmd.Dir = dir
	sentinel, err := devstack.StartProgram(t.Context(), cmd, filepath.Join(dir, "log"), "+slave")
	require.NoError(t, err)
	t.Cleanup(func() { _ = sentinel.Wait() })
	return addr
}

func TestASentinelFailoverLosesNothing(t *testing.T) {
	t.Parallel()
	master, standby := testenv.Redis(t), testenv.Redis(t)
	old, next := redis.NewClient(&redis.Options{Addr: master.Addr()}), redis.NewClient(&redis.Options{Addr: standby.Addr()})
	defer old.Close()
	defer next.Close()
	host, port, _ := strings.Cut(master.Addr(), ":")
	require.NoError(t, old.ConfigSet(t.Context(), "repl-diskless-sync-delay", "0").Err())
	require.NoError(t, next.Do(t.Context(), "REPLICAOF", host, port).Err())
	apptest.Eventually(t, "the standby follows", func() bool {
		return strings.Contains(next.Info(t.Context(), "replication").Val(), "master_link_status:up")
	})

	c := apptest.Start(t, apptest.Impatient, "REDIS_MODE=sentinel", "REDIS_URL=redis://"+startSentinel(t, master.Addr())+"?master_name=keyward")
	other, shop := c.AddReplica(), c.Statamic()
	before := shop.Keyed("before").Issue(t, "before.example.com")
	awaitFresh(t, shop.On(other))

	require.NoError(t, master.Stop())
	during := shop.Issue(t, "during.example.com")
	awaitFresh(t, shop.Client)
	awaitFresh(t, shop.On(other))
	assert.Contains(t, next.Info(t.Context(), "replication").Val(), "role:master")

	after := shop.Issue(t, "after.example.com")
	assert.ElementsMatch(t, []apptest.License{before, during, after}, shop.On(other).Licenses(t))
	assert.Equal(t, before, shop.On(other).Keyed("before").Issue(t, "before.example.com"))
	assert.Equal(t, 3, c.Sim.Calls("POST"))
}
