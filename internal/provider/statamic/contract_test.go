package statamic_test

import (
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/cache"
	"keyward/internal/field"
	"keyward/internal/license"
	"keyward/internal/provider/providertest"
	"keyward/internal/provider/remote"
	"keyward/internal/provider/statamic"
	"keyward/internal/provider/statamicsim"
	"keyward/internal/redisconn"
	"keyward/internal/testenv"
)

func TestContract(t *testing.T) {
	t.Parallel()
	redis, err := redisconn.Open(testenv.Redis(t).URL(), false, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, redis.Close()) })
	lists := cache.New(redis, cache.Settings{TTL: time.Hour, StaleFor: time.Hour, PeerWait: patient.Call()})
	t.Cleanup(lists.Close)

	sim := statamicsim.New()
	sim.SetPageSize(3)
	driver, guard := statamic.At(serve(t, sim)), newGuard(t, patient)

	providertest.Run(t, func(*testing.T) (license.Provider, license.Request) {
		id := field.NewID("account_")
		return remote.New(lists, cache.Account{ID: id, Driver: driver(guard, id, "token of "+id)}), license.Request{}
	})
}
