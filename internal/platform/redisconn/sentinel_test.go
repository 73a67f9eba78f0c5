package redisconn

import (
	"crypto/tls"
	"crypto/x509"
	"log/slog"
	"net"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestACertificateMustNameItsServerOrTheURLsHost(t *testing.T) {
	t.Parallel()
	server := httptest.NewTLSServer(nil) // as 127.0.0.1 and example.com
	defer server.Close()
	roots := x509.NewCertPool()
	roots.AddCert(server.Certificate())
	_, port, _ := net.SplitHostPort(server.Listener.Addr().String())
	dial := func(inURL, host string) error {
		conn, err := tlsDialer{&tls.Config{ServerName: inURL, RootCAs: roots}}.dial(t.Context(), "tcp", net.JoinHostPort(host, port))
		if err != nil {
			return err
		}
		return conn.Close()
	}
	assert.NoError(t, dial("sentinel-1", "127.0.0.1"))
	assert.NoError(t, dial("example.com", "localhost"))
	assert.ErrorContains(t, dial("sentinel-1", "localhost"), "not localhost")
}

func TestRoutingToReplicasIsRefused(t *testing.T) {
	t.Parallel()
	for _, option := range []string{"route_by_latency", "route_randomly"} {
		_, err := Open("redis://sentinel-1?master_name=keyward&"+option+"=true", true, time.Second, slog.New(slog.DiscardHandler))
		require.ErrorContains(t, err, option)
	}
}
