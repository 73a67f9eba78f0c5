package postgres_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/platform/postgres"
	"keyward/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func empty(t *testing.T) (url string, db *postgres.DB) {
	t.Helper()
	url = testenv.EmptyDatabase(t)
	db, err := postgres.Open(t.Context(), url, time.Minute)
	require.NoError(t, err)
	t.Cleanup(db.Close)
	return url, db
}

func TestABadURLIsNamedWithoutItsPassword(t *testing.T) {
	t.Parallel()
	_, err := postgres.Open(t.Context(), "postgres://user:hunter2@db.example:port/keyward", time.Minute)
	require.ErrorContains(t, err, "DATABASE_URL")
	assert.NotContains(t, err.Error(), "hunter2")
}

func TestUnavailableTellsAnOutageFromAMistake(t *testing.T) {
	t.Parallel()
	_, db := empty(t)
	for sql, want := range map[string]bool{
		`SELECT 1 / 0`: false,
		`SELECT pg_terminate_backend(pg_backend_pid())`: true,
	} {
		_, err := db.Exec(t.Context(), sql)
		require.Error(t, err)
		assert.Equal(t, want, postgres.Unavailable(err), err)
	}
}

func TestPruneDeletesEveryMatchAndNothingElse(t *testing.T) {
	t.Parallel()
	_, db := empty(t)
	_, err := db.Exec(t.Context(), `CREATE TABLE numbers AS SELECT generate_series(1, 12000) AS n`)
	require.NoError(t, err)

	require.NoError(t, postgres.Prune(t.Context(), db, "numbers", "n > $1", 3))
	var left []int
	require.NoError(t, db.QueryRow(t.Context(), `SELECT array_agg(n ORDER BY n) FROM numbers`).Scan(&left))
	assert.Equal(t, []int{1, 2, 3}, left)
}
