package testenv

import (
	"net/url"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"keyward/internal/faultproxy"
	"keyward/internal/postgres"
)

// FaultyDatabase returns a pool for a new [Database], and the proxy that its
// connections go through.
func FaultyDatabase(t testing.TB) (*pgxpool.Pool, *faultproxy.Proxy) {
	t.Helper()
	database, err := url.Parse(Database(t))
	require.NoError(t, err)
	proxy, err := faultproxy.Start(database.Host)
	require.NoError(t, err)
	t.Cleanup(proxy.Close)
	database.Host = proxy.Addr()
	db, err := postgres.Open(t.Context(), database.String())
	require.NoError(t, err)
	t.Cleanup(db.Close)
	return db, proxy
}
