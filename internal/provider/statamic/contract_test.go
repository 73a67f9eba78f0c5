package statamic_test

import (
	"context"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/cache"
	"keyward/internal/consumer"
	"keyward/internal/field"
	"keyward/internal/idempotency"
	"keyward/internal/license"
	"keyward/internal/platform/postgres"
	"keyward/internal/platform/redisconn"
	"keyward/internal/platform/secret"
	"keyward/internal/provider/operation"
	"keyward/internal/provider/providertest"
	"keyward/internal/provider/remote"
	"keyward/internal/provider/statamic"
	"keyward/internal/provider/statamicsim"
	"keyward/internal/testkit/testenv"
)

func TestContract(t *testing.T) {
	t.Parallel()
	redis, err := redisconn.Open(testenv.Redis(t).URL(), false, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, redis.Close()) })
	db, err := postgres.Open(t.Context(), testenv.Database(t))
	require.NoError(t, err)
	t.Cleanup(db.Close)
	lists := cache.New(redis, operation.NewHistory(db),
		cache.Settings{TTL: time.Hour, StaleFor: time.Hour, StaleWait: patient.Call(), PeerWait: patient.Call()})
	t.Cleanup(lists.Close)

	sim := statamicsim.New()
	sim.SetPageSize(3)
	driver, guard := statamic.At(serve(t, sim)), newGuard(t, patient)
	account := func(consumerID string) operation.Account {
		return operation.Account{ID: consumerID, Driver: driver(guard, consumerID, "token of "+consumerID)}
	}

	journal := operation.NewJournal(db, lists,
		func(_ context.Context, consumerID string) (operation.Account, error) { return account(consumerID), nil },
		slog.New(slog.DiscardHandler), operation.Settings{Budget: patient, SettleWindow: time.Hour, ReconcileEvery: time.Hour})

	providertest.Run(t, func(t *testing.T) (license.Provider, idempotency.Request) {
		t.Helper()
		c, _, err := consumer.NewService(db, secret.Keyring{}, nil, consumer.Unannounced{}).Create(t.Context(), consumer.Input{Name: field.Some(field.NewID("shop-"))})
		require.NoError(t, err)
		a := account(c.ID)
		return remote.New(lists, journal, cache.Account{ID: a.ID, Driver: a.Driver}), idempotency.Request{ConsumerID: c.ID}
	})
}
