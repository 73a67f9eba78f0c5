package webhook

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/event"
	"keyward/internal/platform/postgres"
	"keyward/internal/platform/secret"
	"keyward/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func exec(t *testing.T, db postgres.Querier, sql string, args ...any) {
	t.Helper()
	_, err := db.Exec(t.Context(), sql, args...)
	require.NoError(t, err)
}

func count(t *testing.T, db postgres.Querier, from string) (n int) {
	t.Helper()
	assert.NoError(t, db.QueryRow(t.Context(), `SELECT count(*) FROM `+from).Scan(&n))
	return n
}

// backlog queues n deliveries for each webhook of a query, as release 3d409b0 does.
func backlog(t *testing.T, db postgres.Querier, webhooks string, n int) {
	t.Helper()
	exec(t, db, `INSERT INTO river_job (kind, max_attempts, args)
		SELECT 'webhook_delivery', 14, jsonb_build_object('webhook_id', id, 'event_id', 'evt_1')
		FROM (`+webhooks+`) w, generate_series(1, $1)`, n)
}

func TestRiversTransactionsTimeOut(t *testing.T) {
	t.Parallel()
	tx, err := newDriver(testenv.Pool(t, testenv.Database(t)), newLanes()).GetExecutor().Begin(t.Context())
	require.NoError(t, err)
	var limit string
	assert.NoError(t, tx.QueryRow(t.Context(), `SHOW idle_in_transaction_session_timeout`).Scan(&limit))
	assert.NotEqual(t, "0", limit)
	assert.NoError(t, tx.Rollback(t.Context()))
}

func TestALookAtTheQueueDoesNotReadItsBacklog(t *testing.T) {
	t.Parallel()
	require.NoError(t, pgx.BeginFunc(t.Context(), testenv.Pool(t, testenv.Database(t)), func(tx pgx.Tx) error {
		// The plans are made for an empty queue, and kept.
		exec(t, tx, `ANALYZE river_job; SET LOCAL plan_cache_mode = force_generic_plan`)
		look := func() (claimed, read int) {
			const rowsRead = `SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class WHERE relname LIKE 'river_job%'`
			var before int
			require.NoError(t, tx.QueryRow(t.Context(), rowsRead).Scan(&before))
			_, err := findDue(t.Context(), tx)
			require.NoError(t, err)
			claims, err := claimDue(t.Context(), tx, []route{{webhookID: "2"}}, []int{4}, "replica")
			require.NoError(t, err)
			require.NoError(t, renew(t.Context(), tx, []int64{1}, []int{1}))
			require.NoError(t, requeue(t.Context(), tx))
			require.NoError(t, tx.QueryRow(t.Context(), rowsRead).Scan(&read))
			return len(claims), read - before
		}
		look()
		backlog(t, tx, `SELECT generate_series(1, 3)::text AS id`, 500)
		claimed, read := look()
		assert.Equal(t, 4, claimed)
		assert.Less(t, read, 30)
		return nil
	}))
}

func TestABurstPassesTheBacklogsOfHangingURLs(t *testing.T) {
	t.Parallel()
	const hanging, burst = 200, 300
	ctx, stop := context.WithCancel(t.Context())
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/hang" {
			<-ctx.Done()
		}
	}))
	defer receiver.Close()
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()

	db := testenv.Pool(t, testenv.Database(t))
	keys, err := secret.ParseKeyring(secret.GenerateKey())
	require.NoError(t, err)
	store := NewStore(db, keys)
	exec(t, db, `INSERT INTO consumers (id, name, provider, account, abilities, rate_limit_per_minute)
		SELECT id, id, 'local', id, '{}', 1 FROM unnest('{stuck,shop}'::text[]) id`)
	require.NoError(t, pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		return event.Record(ctx, tx, event.Event{ID: "evt_1", Type: event.LicenseCreated})
	}))
	add := func(consumerID, path string) {
		_, _, err := store.Create(ctx, consumerID, Input{URL: receiver.URL + path, Events: []string{"license.created"}})
		require.NoError(t, err)
	}
	for range hanging {
		add("stuck", "/hang?"+event.NewID())
	}
	add("shop", "/")
	backlog(t, db, `SELECT id FROM webhooks WHERE consumer_id = 'stuck'`, 6)
	backlog(t, db, `SELECT id FROM webhooks WHERE consumer_id = 'shop'`, burst)

	sender, err := NewSender(store, []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	running.Go(func() { assert.NoError(t, sender.Run(ctx)) })
	require.Eventually(t, func() bool { return count(t, db, "webhook_attempts") >= burst }, time.Minute, 50*time.Millisecond)
	assert.Equal(t, burst, count(t, db, "webhook_attempts WHERE status = 200 AND attempt = 1"), "before any hanging attempt timed out")
	assert.Zero(t, count(t, db, "river_job WHERE state = 'scheduled'"), "nothing backed off")
	assert.Greater(t, count(t, db, "river_job WHERE attempted_at IS NULL"), 4*hanging, "the backlogs were left alone")
}
