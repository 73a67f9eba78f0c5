package postgres_test

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"keyward/internal/platform/postgres"
	"keyward/internal/testkit/testenv"
)

// counters returns a database with the counters 1 and 2, both at 0.
func counters(t *testing.T) (url string, db *postgres.DB) {
	t.Helper()
	url, db = empty(t)
	exec(t, db, `CREATE TABLE counters AS SELECT generate_series(1, 2) AS id, 0 AS n`)
	return url, db
}

func exec(t *testing.T, db postgres.Querier, sql string) {
	t.Helper()
	_, err := db.Exec(t.Context(), sql)
	require.NoError(t, err)
}

func open(t *testing.T, url string, timeout time.Duration) *postgres.DB {
	t.Helper()
	db, err := postgres.Open(context.Background(), url, timeout)
	require.NoError(t, err)
	t.Cleanup(db.Close)
	return db
}

// begin returns a transaction that is rolled back when t ends.
func begin(ctx context.Context, t *testing.T, db *postgres.DB) pgx.Tx {
	t.Helper()
	tx, err := db.Begin(ctx)
	require.NoError(t, err)
	t.Cleanup(func() { _ = tx.Rollback(context.Background()) })
	return tx
}

func name(database string) string {
	u, _ := url.Parse(database)
	return strings.TrimPrefix(u.Path, "/")
}

const bump = `UPDATE counters SET n = n + 1 WHERE id = 1`

func TestPostgresFreesWhatAFrozenReplicaHeld(t *testing.T) {
	t.Parallel()
	url, healthy := counters(t)
	frozen := begin(t.Context(), t, open(t, url, 2*time.Second))
	exec(t, frozen, bump)

	exec(t, healthy, bump)
	assert.True(t, postgres.Unavailable(frozen.Commit(t.Context())))
}

func TestALongLockWaitAndADeadlockAreNotCalledOutages(t *testing.T) {
	t.Parallel()
	url, db := counters(t)
	first, second := begin(t.Context(), t, db), begin(t.Context(), t, db)
	exec(t, first, `SET LOCAL deadlock_timeout = 10; `+bump)
	exec(t, second, `SET LOCAL deadlock_timeout = 10; UPDATE counters SET n = 1 WHERE id = 2`)

	var lockTimeout string
	waiter := begin(t.Context(), t, open(t, url, 5*time.Second))
	require.NoError(t, waiter.QueryRow(t.Context(), `SHOW lock_timeout`).Scan(&lockTimeout))
	assert.Equal(t, "4s", lockTimeout)
	_, err := waiter.Exec(t.Context(), `SET LOCAL lock_timeout = 1; `+bump)
	assert.Contains(t, postgres.Trouble(err), "held a lock")

	var both errgroup.Group
	for _, tx := range []pgx.Tx{first, second} {
		both.Go(func() error {
			_, err := tx.Exec(t.Context(), `UPDATE counters SET n = 2`)
			return err
		})
	}
	assert.Contains(t, postgres.Trouble(both.Wait()), "collided")
}

func TestNoTenantTakesThePoolAndNoPoolTakesValidations(t *testing.T) {
	t.Parallel()
	url, _ := empty(t)
	db := testenv.Pool(t, url+"&pool_max_conns=5") // three for general use
	waits := func(ctx context.Context) {
		t.Helper()
		ctx, cancel := context.WithTimeout(ctx, 50*time.Millisecond)
		defer cancel()
		_, err := db.Exec(ctx, `SELECT`)
		assert.ErrorIs(t, err, context.DeadlineExceeded)
	}
	for _, tenant := range []string{"a", "b", "c"} {
		ctx := postgres.ForTenant(t.Context(), tenant)
		begin(ctx, t, db)
		waits(ctx)
	}
	waits(t.Context())
	exec(t, db.Validation, `SELECT`)
	assert.Equal(t, postgres.Writable, db.State(t.Context()))
}

func TestWaitersForARowHoldNoConnection(t *testing.T) {
	t.Parallel()
	_, db := counters(t)
	var all errgroup.Group
	for range 30 {
		all.Go(func() error {
			return db.InTurn(t.Context(), "1", func(tx pgx.Tx) error {
				assert.EqualValues(t, 1, db.Usage().Busy)
				_, err := tx.Exec(t.Context(), bump)
				return err
			})
		})
	}
	require.NoError(t, all.Wait())
}

func TestCallersQueueUnderAConnectionLimit(t *testing.T) {
	t.Parallel()
	database, admin := counters(t)
	role := name(database)
	exec(t, admin, fmt.Sprintf(`CREATE ROLE %s LOGIN PASSWORD 'secret' CONNECTION LIMIT 4 IN ROLE pg_read_all_data, pg_write_all_data`, role))
	u, err := url.Parse(database)
	require.NoError(t, err)
	u.User = url.UserPassword(role, "secret")
	db := testenv.Pool(t, u.String())

	var all errgroup.Group
	for range 32 {
		all.Go(func() error {
			_, err := db.Exec(t.Context(), bump+`; SELECT pg_sleep(0.005)`)
			return err
		})
	}
	require.NoError(t, all.Wait())
	assert.Equal(t, postgres.Writable, db.State(t.Context()))
}

func TestTheServersDefaultIsolationDoesNotMatter(t *testing.T) {
	t.Parallel()
	url, admin := counters(t)
	exec(t, admin, `ALTER DATABASE `+name(url)+` SET default_transaction_isolation = 'repeatable read'`)
	db := testenv.Pool(t, url+"&pool_max_conns=1")
	isolation := func(q postgres.Querier) (level string) {
		require.NoError(t, q.QueryRow(t.Context(), `SHOW transaction_isolation`).Scan(&level))
		return level
	}
	assert.Equal(t, "read committed", isolation(db))

	exec(t, db, `RESET ALL`) // as behind a pooler, which keeps no session
	require.Equal(t, "repeatable read", isolation(db))
	tx := begin(t.Context(), t, db)
	assert.Equal(t, "read committed", isolation(tx))
	require.NoError(t, tx.Commit(t.Context()))

	rival := begin(t.Context(), t, admin)
	exec(t, rival, bump)
	var loser errgroup.Group
	var n int
	loser.Go(func() error { return db.QueryRow(t.Context(), bump+` RETURNING n`).Scan(&n) })
	for waits := false; !waits; time.Sleep(time.Millisecond) {
		require.NoError(t, rival.QueryRow(t.Context(),
			`SELECT EXISTS (SELECT FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid)))`).Scan(&waits))
	}
	require.NoError(t, rival.Commit(t.Context()))
	require.NoError(t, loser.Wait())
	assert.Equal(t, 2, n)
}

func TestARefusedWriteReplacesEveryConnection(t *testing.T) {
	t.Parallel()
	url, admin := counters(t)
	exec(t, admin, `ALTER DATABASE `+name(url)+` SET default_transaction_read_only = on`)
	db := testenv.Pool(t, url)
	exec(t, db.Validation, `SELECT`)
	exec(t, db, `SELECT`)
	assert.Equal(t, postgres.ReadOnly, testenv.Pool(t, url).State(t.Context()))

	exec(t, admin, `ALTER DATABASE `+name(url)+` RESET ALL`) // new connections reach a primary again
	_, err := db.Exec(t.Context(), bump)
	assert.Equal(t, "the database is read-only", postgres.Trouble(err))
	exec(t, db, bump)
	exec(t, db.Validation, bump)
}

func TestAnotherEncodingThanUTF8IsWarnedOf(t *testing.T) {
	t.Parallel()
	url, db := empty(t)
	warnings, err := db.Warnings(t.Context())
	require.NoError(t, err)
	assert.Empty(t, warnings)

	latin := name(url) + "_latin"
	exec(t, db, `CREATE DATABASE `+latin+` TEMPLATE template0 ENCODING 'LATIN1' LOCALE 'C'`)
	warnings, err = testenv.Pool(t, strings.Replace(url, name(url), latin, 1)).Warnings(t.Context())
	require.NoError(t, err)
	require.Len(t, warnings, 1)
	assert.Contains(t, warnings[0], "LATIN1")
}
