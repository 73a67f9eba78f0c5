package webhook

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/netip"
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

// backlog queues n deliveries of the event evt_1 for each webhook id that a query returns.
func backlog(t *testing.T, db postgres.Querier, webhooks string, n int) {
	t.Helper()
	exec(t, db, `INSERT INTO webhook_deliveries (webhook_id, event_id) SELECT id, 'evt_1' FROM (`+webhooks+`) w, generate_series(1, $1)`, n)
}

// newStore returns a store whose database has the event evt_1, and the consumers "shop" and "stuck".
func newStore(t *testing.T, db *postgres.DB) *Store {
	t.Helper()
	keys, err := secret.ParseKeyring(secret.GenerateKey())
	require.NoError(t, err)
	exec(t, db, `INSERT INTO consumers (id, name, provider, account, abilities, rate_limit_per_minute)
		SELECT id, id, 'local', id, '{}', 1 FROM unnest('{stuck,shop}'::text[]) id`)
	require.NoError(t, event.NewTrail(db).Note(t.Context(), event.Event{ID: "evt_1", Type: event.LicenseCreated}))
	return NewStore(db, keys)
}

var loopback = Allow{Admins: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}}

// senderWithOneDelivery returns a sender whose queue has one delivery for an endpoint with the given handler.
func senderWithOneDelivery(t *testing.T, db *postgres.DB, handler http.HandlerFunc) *Sender {
	t.Helper()
	receiver := httptest.NewServer(handler)
	t.Cleanup(receiver.Close)
	store := newStore(t, db)
	_, _, err := store.Create(t.Context(), AsAdmin("shop"), Input{URL: receiver.URL})
	require.NoError(t, err)
	backlog(t, db, `SELECT id FROM webhooks`, 1)
	return NewSender(store, loopback)
}

func TestAPollDoesNotReadTheBacklog(t *testing.T) {
	t.Parallel()
	require.NoError(t, inQueueTx(t.Context(), testenv.Pool(t, testenv.Database(t)), func(tx pgx.Tx) error {
		// The plans are made for an empty queue, and kept.
		exec(t, tx, `ANALYZE webhook_deliveries; SET LOCAL plan_cache_mode = force_generic_plan`)
		poll := func() (claimed, read int) {
			const rowsRead = `SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class WHERE relname LIKE 'webhook_deliveries%'`
			var before int
			require.NoError(t, tx.QueryRow(t.Context(), rowsRead).Scan(&before))
			_, err := findDue(t.Context(), tx)
			require.NoError(t, err)
			claims, err := claimDue(t.Context(), tx, []target{{webhookID: "2"}}, []int{4})
			require.NoError(t, err)
			require.NoError(t, renewLeases(t.Context(), tx, claims))
			var outcomes []outcome
			for i, c := range claims {
				outcomes = append(outcomes, outcome{claim: c, done: i%2 == 0})
			}
			require.NoError(t, saveOutcomes(t.Context(), tx, outcomes))
			require.NoError(t, tx.QueryRow(t.Context(), rowsRead).Scan(&read))
			return len(claims), read - before
		}
		poll()
		backlog(t, tx, `SELECT generate_series(1, 3)::text AS id`, 500)
		claimed, read := poll()
		assert.Equal(t, 4, claimed)
		assert.Less(t, read, 50)
		return nil
	}))
}

func TestOnlyASilentReplicasDeliveriesAreTakenOver(t *testing.T) {
	t.Parallel()
	db := testenv.Pool(t, testenv.Database(t))
	newReplica := func() (*Sender, []claim) {
		s := NewSender(&Store{db: db}, Allow{})
		claims, err := s.claim(t.Context())
		require.NoError(t, err)
		return s, claims
	}
	backlog(t, db, `SELECT 'healthy' AS id`, 1)
	healthy, _ := newReplica()
	backlog(t, db, `SELECT 'frozen' AS id`, 1)
	frozen, lost := newReplica()
	require.Len(t, lost, 1, "a leased delivery is not claimed again")

	const letLeasesEnd = `UPDATE webhook_deliveries SET due_at = due_at - interval '10s'`
	exec(t, db, letLeasesEnd)
	require.NoError(t, healthy.RenewLeases(t.Context()))
	_, taken := newReplica()
	require.Len(t, taken, 1)
	assert.Equal(t, "frozen", taken[0].webhookID)

	// The replica that wakes up can neither renew, requeue nor delete the delivery that it lost.
	exec(t, db, letLeasesEnd)
	require.NoError(t, frozen.RenewLeases(t.Context()))
	for _, o := range []outcome{{claim: lost[0], failed: true, delay: time.Hour}, {claim: lost[0], done: true}} {
		frozen.workers.finish(o)
		require.NoError(t, frozen.Drain(t.Context()))
	}
	assert.Equal(t, 1, count(t, db, `webhook_deliveries WHERE webhook_id = 'frozen' AND attempts = 0 AND due_at <= now()`))
}

func TestAFailingDeliveryFollowsTheScheduleAndIsGivenUp(t *testing.T) {
	t.Parallel()
	db := testenv.Pool(t, testenv.Database(t))
	store := senderWithOneDelivery(t, db, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }).store
	try := func() (started time.Time) {
		require.NoError(t, db.QueryRow(t.Context(), `UPDATE webhook_deliveries SET due_at = now() RETURNING due_at`).Scan(&started))
		s := NewSender(store, loopback)
		require.NoError(t, s.Poll(t.Context()))
		require.NoError(t, s.Drain(t.Context()))
		return started
	}
	for _, delay := range retryDelays {
		started := try()
		var due, now time.Time
		require.NoError(t, db.QueryRow(t.Context(), `SELECT due_at, now() FROM webhook_deliveries`).Scan(&due, &now))
		assert.WithinRange(t, due, started.Add(delay*9/10), now.Add(delay*11/10))
	}
	try()
	assert.Zero(t, count(t, db, "webhook_deliveries"))
	assert.Equal(t, 14, count(t, db, "(SELECT DISTINCT attempt FROM webhook_attempts WHERE attempt BETWEEN 1 AND 14) a"))
}

func TestADeliveryCutShortByAShutdownIsDueAtOnce(t *testing.T) {
	t.Parallel()
	db := testenv.Pool(t, testenv.Database(t))
	ctx, shutDown := context.WithCancel(t.Context())
	defer shutDown()
	s := senderWithOneDelivery(t, db, func(http.ResponseWriter, *http.Request) {
		shutDown()
		<-t.Context().Done()
	})
	require.NoError(t, s.Poll(ctx))
	require.NoError(t, s.Drain(t.Context()))
	assert.Equal(t, 1, count(t, db, "webhook_deliveries WHERE attempts = 0 AND lease IS NULL AND due_at <= now()"))
}

func TestASuccessIsSavedAfterAShortOutage(t *testing.T) {
	t.Parallel()
	db, proxy := testenv.FaultyDatabase(t)
	s := senderWithOneDelivery(t, db, func(http.ResponseWriter, *http.Request) { proxy.Cut() })
	require.NoError(t, s.Poll(t.Context()))
	require.Error(t, s.Drain(t.Context()))
	proxy.Restore()
	require.Eventually(t, func() bool { return s.Drain(t.Context()) == nil }, time.Minute, 50*time.Millisecond)
	assert.Zero(t, count(t, db, "webhook_deliveries"))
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
	defer stop()

	db := testenv.Pool(t, testenv.Database(t))
	store := newStore(t, db)
	add := func(consumerID, path string) {
		_, _, err := store.Create(ctx, AsAdmin(consumerID), Input{URL: receiver.URL + path, Events: []string{"license.created"}})
		require.NoError(t, err)
	}
	for range hanging {
		add("stuck", "/hang?"+event.NewID())
	}
	add("shop", "/")
	backlog(t, db, `SELECT id FROM webhooks WHERE consumer_id = 'stuck'`, 6)
	backlog(t, db, `SELECT id FROM webhooks WHERE consumer_id = 'shop'`, burst)

	sender := NewSender(store, loopback)
	defer func() {
		stop()
		assert.NoError(t, sender.Drain(t.Context()))
	}()
	require.Eventually(t, func() bool {
		assert.NoError(t, sender.Poll(ctx))
		return count(t, db, "webhook_attempts") >= burst
	}, time.Minute, PollEvery)
	assert.Equal(t, burst, count(t, db, "webhook_attempts WHERE status = 200 AND attempt = 1"), "before any hanging attempt timed out")
	assert.Zero(t, count(t, db, "webhook_deliveries WHERE attempts > 0"), "nothing backed off")
	assert.Greater(t, count(t, db, "webhook_deliveries WHERE lease IS NULL"), 4*hanging, "the backlogs were left alone")
}
