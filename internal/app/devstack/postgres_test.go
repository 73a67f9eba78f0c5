package devstack_test

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/app/devstack"
)

func TestPostgresKeepsItsDataInAnAwkwardDirectory(t *testing.T) {
	private := t.TempDir()
	require.NoError(t, os.Chmod(private, 0o700))
	t.Chdir(private)
	dir := filepath.Join("it's relative", strings.Repeat("long ", 40))

	pg := startPostgres(t, dir)
	address := pg.URL("postgres")
	execute(t, address, "CREATE TABLE kept AS SELECT 'É' AS v")
	assert.Equal(t, "on", query(t, address, "SHOW fsync"))
	assert.Equal(t, "300", query(t, address, "SHOW max_connections"))
	assert.Equal(t, "127.0.0.1", query(t, address, "SHOW listen_addresses"))
	assert.FileExists(t, pg.Bin("pg_dump"))

	require.NoError(t, pg.Stop())
	_, err := pgx.Connect(t.Context(), address)
	require.Error(t, err)

	require.NoError(t, pg.Start(t.Context()))
	assert.Equal(t, "é", query(t, address, "SELECT lower(v) FROM kept"))

	require.NoError(t, pg.Stop())
	assert.Equal(t, "É", query(t, startPostgres(t, dir).URL("postgres"), "SELECT v FROM kept"))

	info, err := os.Stat(private)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o700), info.Mode().Perm())
}

func TestScratchPostgres(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	interruptedInitdb := filepath.Join(dir, "postgres", "data.new", "base")
	require.NoError(t, os.MkdirAll(interruptedInitdb, 0o700))

	pg, err := devstack.StartScratchPostgres(t.Context(), dir)
	require.NoError(t, err)
	stopInCleanup(t, pg.Stop)
	assert.Equal(t, "off", query(t, pg.URL("postgres"), "SHOW fsync"))

	guess, err := url.Parse(pg.URL("postgres"))
	require.NoError(t, err)
	guess.User = url.UserPassword("postgres", "postgres")
	_, err = pgx.Connect(t.Context(), guess.String())
	assert.ErrorContains(t, err, "password authentication failed")
}

func startPostgres(t *testing.T, dir string) *devstack.Postgres {
	t.Helper()
	pg, err := devstack.StartPostgres(t.Context(), dir)
	require.NoError(t, err)
	stopInCleanup(t, pg.Stop)
	return pg
}

func stopInCleanup(t *testing.T, stop func() error) {
	t.Helper()
	t.Cleanup(func() { assert.NoError(t, stop()) })
}

func execute(t *testing.T, address, sql string) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), address)
	require.NoError(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), sql)
	require.NoError(t, err)
}

func query(t *testing.T, address, sql string) (value string) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), address)
	require.NoError(t, err)
	defer conn.Close(t.Context())
	require.NoError(t, conn.QueryRow(t.Context(), sql).Scan(&value))
	return value
}
