// Package remotetest puts a driver behind the real cache and journal, which is what providertest needs.
package remotetest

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
	"keyward/internal/provider/policy"
	"keyward/internal/provider/remote"
	"keyward/internal/provider/tags"
	"keyward/internal/testkit/testenv"
)

// Opener returns a function that makes a new consumer and its provider. connect returns the driver of a
// consumer's own account, and may be called more than once for a consumer.
func Opener(t *testing.T, budget policy.Budget, connect func(consumerID string) license.Driver) func(*testing.T) (license.Provider, idempotency.Request) {
	t.Helper()
	redis, err := redisconn.Open(testenv.Redis(t).URL(), false, time.Minute, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, redis.Close()) })
	db, err := postgres.Open(t.Context(), testenv.Database(t), time.Minute)
	require.NoError(t, err)
	t.Cleanup(db.Close)
	lists := cache.New(redis, operation.NewHistory(db), cache.Settings{
		TTL: func(string) time.Duration { return time.Hour }, StaleFor: time.Hour,
		StaleWait: budget.Call(), PeerWait: budget.Call(), FirstWait: budget.Call(),
	})
	t.Cleanup(lists.Close)

	account := func(consumerID string) operation.Account {
		return operation.Account{ID: consumerID, Driver: connect(consumerID)}
	}
	tagged := tags.NewStore(db, redis, time.Hour)
	journal := operation.NewJournal(db, lists, tagged,
		func(_ context.Context, consumerID string) (operation.Account, error) { return account(consumerID), nil },
		slog.New(slog.DiscardHandler), operation.Settings{Budget: budget, SettleWindow: time.Hour, ReconcileEvery: time.Hour})

	return func(t *testing.T) (license.Provider, idempotency.Request) {
		t.Helper()
		c, _, err := consumer.NewService(db, secret.Keyring{}, nil, consumer.Unannounced{}).Create(t.Context(), consumer.Input{Name: field.Some(field.NewID("shop-"))})
		require.NoError(t, err)
		a := account(c.ID)
		_, err = db.Exec(t.Context(), `UPDATE consumers SET account = $2 WHERE id = $1`, c.ID, a.ID)
		require.NoError(t, err)
		return remote.Provider{Cache: lists, Tags: tagged, Journal: journal, ConsumerID: c.ID, Account: a}, idempotency.Request{ConsumerID: c.ID}
	}
}
