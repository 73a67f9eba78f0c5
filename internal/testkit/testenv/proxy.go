package testenv

import (
	"context"
	"net"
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
	return proxyWith(t, new(net.Dialer).DialContext, server)
}

func proxyWith(t testing.TB, dial faultproxy.Dial, server string) (proxy *faultproxy.Proxy, through string) {
	t.Helper()
	u, err := url.Parse(server)
	require.NoError(t, err)
	logged := func(ctx context.Context, network, target string) (net.Conn, error) {
		conn, err := dial(ctx, network, target)
		if err != nil {
			t.Log(err) // the client sees only a closed connection
		}
		return conn, err
	}
	proxy, err = faultproxy.StartWith(logged, u.Host)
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

// WarmDatabase returns a [Database] behind two proxies. The URL named through leads through the
// returned proxy, which the test may break. The URL named steady always works. A connection through
// either may reuse an earlier client's server process. So it takes no parameters from its URL or from
// ALTER DATABASE, and it reports its statistics late.
func WarmDatabase(t testing.TB) (proxy *faultproxy.Proxy, through, steady string) {
	t.Helper()
	db := shared.borrow(t, &shared.warm)
	_, steady = proxyWith(t, db.sessions.dial, db.url)
	proxy, through = proxyWith(t, db.sessions.dial, db.url)
	t.Cleanup(db.sessions.awaitDisconnects)
	return proxy, through, steady
}
