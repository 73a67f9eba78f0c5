package testenv

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"keyward/internal/platform/postgres"
	"keyward/internal/testkit/faultproxy"
)

// Proxy starts a proxy in front of the server at a URL, and returns the URL that
// leads through it. It stops when t ends.
func Proxy(t testing.TB, server string) (proxy *faultproxy.Proxy, through string) {
	t.Helper()
	u, err := url.Parse(server)
	require.NoError(t, err)
	proxy, err = faultproxy.Start(u.Host)
	require.NoError(t, err)
	t.Cleanup(proxy.Close)
	u.Host = proxy.Addr()
	return proxy, u.String()
}

// FaultyDatabase returns a pool for a new [Database], and the proxy that its
// connections go through.
func FaultyDatabase(t testing.TB) (*postgres.DB, *faultproxy.Proxy) {
	t.Helper()
	proxy, database := Proxy(t, Database(t))
	return Pool(t, database), proxy
}
