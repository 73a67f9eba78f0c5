package app_test

import (
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/platform/postgres"
	"keyward/internal/provider/statamicsim"
	"keyward/internal/testkit/apptest"
	"keyward/internal/testkit/testenv"
)

// release is testdata/schemaN/calls.json: what the binary of a released schema answered,
// without the fields that change as time passes. Its database, dumped with
// pg_dump --data-only --column-inserts, is in data.sql beside it. Every secret in
// these files was made for this test.
type release struct {
	EncryptionKey string `json:"encryption_key"`
	// Endpoint is the start of every webhook's URL. The test replaces it with the URL of listener.
	Endpoint string `json:"endpoint"`
	// Sites are what the provider held at the time of the dump.
	Sites []struct {
		Account string           `json:"account"`
		Site    statamicsim.Site `json:"site"`
	} `json:"sites"`
	// Undelivered are the events that a webhook had not yet accepted, each with the webhook's secret.
	Undelivered []struct {
		EventID string `json:"event_id"`
		Secret  string `json:"secret"`
	} `json:"undelivered"`
	Calls []struct {
		Token  string         `json:"token"`
		Method string         `json:"method"`
		Path   string         `json:"path"`
		Key    string         `json:"key"`
		Async  bool           `json:"async"`
		Body   string         `json:"body"`
		Status int            `json:"status"`
		Answer jsontext.Value `json:"answer"`
	} `json:"calls"`

	listener apptest.Endpoint
}

// refreshTimes has, for each schema, the SQL that makes its dump look recent. Without
// it, rows would expire or be pruned as the dump ages. It also ends every wait and
// lease, so that background work resumes at once.
var refreshTimes = map[int64]string{
	9: `UPDATE idempotency_keys SET expires_at = now() + '1 hour';
		UPDATE operations SET finished_at = now()`,
	25: `UPDATE idempotency_keys SET expires_at = now() + '1 hour' WHERE expires_at IS NOT NULL;
		UPDATE operations SET created_at = created_at + (now() - pulse.at), finished_at = finished_at + (now() - pulse.at),
			due_at = least(due_at, now()), settle_at = settle_at - interval '1 day' FROM pulse;
		UPDATE signing_keys SET retired_at = now() WHERE retired_at IS NOT NULL;
		UPDATE webhook_attempts SET created_at = created_at + (now() - pulse.at) FROM pulse;
		UPDATE webhooks SET paused_until = now() WHERE paused_until IS NOT NULL;
		UPDATE river_job SET scheduled_at = least(scheduled_at, now())`,
}

// upgraded returns a cluster that runs on the migrated data of a released schema.
func upgraded(t *testing.T, schema int64, settings ...string) (*apptest.Cluster, release) {
	t.Helper()
	r, dump := readRelease(t, schema)

	database := testenv.EmptyDatabase(t)
	m, err := postgres.Migrator(database)
	require.NoError(t, err)
	_, err = m.UpTo(t.Context(), schema)
	require.NoError(t, errors.Join(err, m.Close()))

	// The dump already has the rows and counts that triggers wrote, so triggers must not fire while it loads.
	db := testenv.Pool(t, database)
	_, err = db.Exec(t.Context(), "SET LOCAL session_replication_role = replica;\n"+dump+refreshTimes[schema])
	require.NoError(t, err)

	before := countRows(t, db)
	require.NoError(t, postgres.MigrateUp(t.Context(), database))
	after := countRows(t, db)
	for table, rows := range before {
		// The dump of schema 9 covers only some of its tables.
		if schema > 9 {
			assert.NotZero(t, rows, "the dump has no row in %s", table)
		}
		if _, kept := after[table]; kept || !slices.Contains(mayBeDropped, table) {
			assert.GreaterOrEqual(t, after[table], rows, "the upgrade lost rows of %s", table)
		}
	}

	// A replica looks up unresolved operations as it starts, so the provider must have its sites by then.
	sim := statamicsim.New()
	for _, held := range r.Sites {
		sim.Add(held.Account, held.Site)
	}
	provider := httptest.NewServer(sim)
	t.Cleanup(provider.Close)
	t.Cleanup(sim.Close)

	settings = append(settings, "ENCRYPTION_KEYS="+r.EncryptionKey, "STATAMIC_URL="+provider.URL, apptest.Loopback)
	c := apptest.StartOn(t, database, settings...)
	c.Sim = sim
	return c, r
}

// mayBeDropped are the tables that a migration may drop. The rows of river_job are deliveries,
// which TestWaitingDeliveriesArriveAfterAnUpgrade follows. The next signing key is among the recorded
// public keys. The other tables hold no data of users.
var mayBeDropped = []string{"next_signing_key", "river_job", "river_leader", "river_queue"}

// readRelease returns the recorded calls and the dump, with their webhooks pointed at a new listener.
func readRelease(t *testing.T, schema int64) (r release, dump string) {
	t.Helper()
	read := func(name string) string {
		text, err := os.ReadFile(fmt.Sprintf("testdata/schema%d/%s", schema, name))
		require.NoError(t, err)
		return string(text)
	}
	calls := read("calls.json")
	dump = read("data.sql")
	require.NoError(t, json.Unmarshal([]byte(calls), &r))
	if r.Endpoint == "" {
		return r, dump
	}

	listener := apptest.Listen(t, nil)
	redirect := strings.NewReplacer(r.Endpoint, listener.URL)
	require.NoError(t, json.Unmarshal([]byte(redirect.Replace(calls)), &r))
	r.listener = listener
	return r, redirect.Replace(dump)
}

// countRows returns the number of rows in each table. It leaves out the records of
// migrations, and river_notification, which Keyward never wrote to on Postgres.
func countRows(t *testing.T, db *postgres.DB) map[string]int {
	t.Helper()
	rows, err := db.Query(t.Context(), `SELECT tablename FROM pg_tables WHERE schemaname = 'public'
		AND tablename NOT IN ('goose_db_version', 'river_migration', 'river_notification')`)
	require.NoError(t, err)
	tables, err := pgx.CollectRows(rows, pgx.RowTo[string])
	require.NoError(t, err)

	counts := map[string]int{}
	for _, table := range tables {
		var n int
		require.NoError(t, db.QueryRow(t.Context(), "SELECT count(*) FROM "+table).Scan(&n))
		counts[table] = n
	}
	return counts
}
