package testenv

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"keyward/internal/platform/postgres"
)

// Database returns the URL of an empty database with the current schema, which
// no other test uses until t ends.
func Database(t testing.TB) string {
	t.Helper()
	return shared.borrow(t, &shared.cold).url
}

// EmptyDatabase is [Database] with no migration applied.
func EmptyDatabase(t testing.TB) string {
	t.Helper()
	shared.start(t)
	return shared.pg.URL(shared.clone(t, "template0"))
}

// Pool returns Keyward's pool for a database, which closes when t ends.
func Pool(t testing.TB, url string) *postgres.DB {
	t.Helper()
	db, err := postgres.Open(context.Background(), url, time.Minute)
	require.NoError(t, err)
	t.Cleanup(db.Close)
	return db
}

// PostgresBin returns the path of a program, such as pg_dump, of the same
// version as the server.
func PostgresBin(t testing.TB, name string) string {
	t.Helper()
	shared.start(t)
	return shared.pg.Bin(name)
}
