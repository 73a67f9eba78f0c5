package testenv_test

import (
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestDatabasesAreMigratedAndSeparate(t *testing.T) {
	t.Parallel()
	first, second := connect(t, testenv.Database(t)), connect(t, testenv.Database(t))
	_, err := first.Exec(t.Context(), "CREATE TABLE only_in_first ()")
	require.NoError(t, err)

	assert.Positive(t, countTables(t, second))
	assert.Equal(t, countTables(t, second)+1, countTables(t, first))
}

func TestEmptyDatabaseHasNoTables(t *testing.T) {
	t.Parallel()
	assert.Zero(t, countTables(t, connect(t, testenv.EmptyDatabase(t))))
}

func connect(t *testing.T, url string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close(t.Context()) })
	return conn
}

func countTables(t *testing.T, conn *pgx.Conn) (n int) {
	t.Helper()
	require.NoError(t, conn.QueryRow(t.Context(), "SELECT count(*) FROM pg_tables WHERE schemaname = 'public'").Scan(&n))
	return n
}
