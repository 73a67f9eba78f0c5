package statamic_test

import (
	"context"
	"log/slog"
	"net/http"
	"sync"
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
	"keyward/internal/provider/tags"
	"keyward/internal/testkit/testenv"
)

func TestContract(t *testing.T) {
	t.Parallel()
	redis, err := redisconn.Open(testenv.Redis(t).URL(), false, time.Minute, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, redis.Close()) })
	db, err := postgres.Open(t.Context(), testenv.Database(t), time.Minute)
	require.NoError(t, err)
	t.Cleanup(db.Close)
	lists := cache.New(redis, operation.NewHistory(db),
		cache.Settings{TTL: func(string) time.Duration { return time.Hour }, StaleFor: time.Hour, StaleWait: patient.Call(), PeerWait: patient.Call()})
	t.Cleanup(lists.Close)

	sim := statamicsim.New()
	sim.SetPageSize(3)
	connector, guard := statamic.At(serve(t, sim)), newGuard(t, patient)
	account := func(consumerID string) operation.Account {
		return operation.Account{ID: consumerID, Driver: connector.Connect(guard, consumerID, license.Access{Token: tokenOf(consumerID)})}
	}

	tagged := tags.NewStore(db, redis, time.Hour)
	journal := operation.NewJournal(db, lists, tagged,
		func(_ context.Context, consumerID string) (operation.Account, error) { return account(consumerID), nil },
		slog.New(slog.DiscardHandler), operation.Settings{Budget: patient, SettleWindow: time.Hour, ReconcileEvery: time.Hour})

	open := func(t *testing.T) (license.Provider, idempotency.Request) {
		t.Helper()
		c, _, err := consumer.NewService(db, secret.Keyring{}, nil, consumer.Unannounced{}).Create(t.Context(), consumer.Input{Name: field.Some(field.NewID("shop-"))})
		require.NoError(t, err)
		a := account(c.ID)
		_, err = db.Exec(t.Context(), `UPDATE consumers SET account = $2 WHERE id = $1`, c.ID, a.ID)
		require.NoError(t, err)
		return remote.Provider{Cache: lists, Tags: tagged, Journal: journal, ConsumerID: c.ID, Account: a}, idempotency.Request{ConsumerID: c.ID}
	}
	providertest.Run(t, open)

	var losses sync.Map // the fault of each token's next POST
	sim.SetFaults(func(r statamicsim.Request) statamicsim.Fault {
		if r.Method == http.MethodPost {
			if loss, ok := losses.LoadAndDelete(r.Token); ok {
				return loss.(statamicsim.Fault)
			}
		}
		return statamicsim.Fault{}
	})
	for name, loss := range map[string]statamicsim.Fault{
		"a reset": {AfterCommit: true, Reset: true},
		"a 503":   {AfterCommit: true, Status: http.StatusServiceUnavailable},
	} {
		t.Run("a create whose reply is lost to "+name+" buys once", func(t *testing.T) {
			t.Parallel()
			p, req := open(t)
			providertest.RunLostReply(t, providertest.Outside{
				Provider: p, Request: req,
				LoseReply: func() { losses.Store(tokenOf(req.ConsumerID), loss) },
				Bought:    func() int { return len(sim.Sites(tokenOf(req.ConsumerID))) },
			})
		})
	}
}

func tokenOf(consumerID string) string { return "token of " + consumerID }
