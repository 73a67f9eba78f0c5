package redisconn_test

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/app/devstack"
	"keyward/internal/platform/redisconn"
)

func TestARedisThatAnswersButCannotBeUsedIsNamed(t *testing.T) {
	t.Parallel()
	cluster := []string{"--cluster-enabled", "yes", "--cluster-port", "0"}
	for name, tc := range map[string]struct {
		args          []string
		database      string
		spoil, repair []any
		want          redisconn.State
		logged        string
	}{
		"full": {
			spoil: []any{"CONFIG", "SET", "maxmemory", 1}, repair: []any{"CONFIG", "SET", "maxmemory", 0},
			want: redisconn.Full, logged: "out of memory",
		},
		"a replica": {
			spoil: []any{"REPLICAOF", "127.0.0.1", 0}, repair: []any{"REPLICAOF", "NO", "ONE"},
			want: redisconn.ReadOnly, logged: "read-only",
		},
		"a cluster of one":        {args: cluster, spoil: []any{"CLUSTER", "ADDSLOTSRANGE", 0, 16383}, want: redisconn.Cluster, logged: "not supported"},
		"a database in a cluster": {args: cluster, database: "/1", spoil: []any{"PING"}, want: redisconn.Cluster, logged: "not supported"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if tc.args != nil { // the default, 10000 above the server's own, may not exist
				bus, err := devstack.FreeAddr()
				require.NoError(t, err)
				tc.args = append(tc.args[:3:3], strings.TrimPrefix(bus, "127.0.0.1:"))
			}
			server, err := devstack.StartRedis(t.Context(), t.TempDir(), tc.args...)
			require.NoError(t, err)
			defer func() { assert.NoError(t, server.Stop()) }()
			operator := redis.NewClient(&redis.Options{Addr: server.Addr()})
			defer operator.Close()
			require.NoError(t, operator.Do(t.Context(), tc.spoil...).Err())

			var log strings.Builder
			c, err := redisconn.Open(server.URL()+tc.database, false, 20*time.Second, slog.New(slog.NewTextHandler(&log, nil)))
			require.NoError(t, err)
			defer c.Close()
			for range 3 {
				assert.Equal(t, tc.want, c.State(t.Context()))
				c.Probe(t.Context())
				assert.False(t, c.Up())
			}
			assert.Equal(t, 1, strings.Count(log.String(), tc.logged), log.String())

			if tc.repair != nil {
				require.NoError(t, operator.Do(t.Context(), tc.repair...).Err())
				c.Probe(t.Context())
				assert.Equal(t, redisconn.Usable, c.State(t.Context()))
			}
		})
	}
}
