package apptest

import (
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/app"
	"keyward/internal/testkit/faultproxy"
	"keyward/internal/testkit/testenv"
)

// Replica is one running server.
type Replica struct {
	App *app.App
	// URL and OpsURL are the roots of its two listeners.
	URL, OpsURL string

	cluster    *Cluster
	http       *http.Client
	statements statements
	stalls     stalls
	stop       func()
}

// AddReplica starts a further server. Its settings override the cluster's.
func (c *Cluster) AddReplica(settings ...string) *Replica {
	c.t.Helper()
	api := c.listen()
	ops := c.listen()
	r := &Replica{
		URL: "http://" + api.Addr().String(), OpsURL: "http://" + ops.Addr().String(), cluster: c,
		http: &http.Client{Transport: &http.Transport{DisableCompression: true}, Timeout: 3 * Patience},
	}
	// The test's own context ends before the cleanups run, and those may still need the server.
	ctx, cancel := context.WithCancel(context.Background())
	c.t.Cleanup(cancel)
	log := slog.New(slog.NewJSONHandler(&c.logs, &slog.HandlerOptions{Level: slog.LevelDebug}))
	var err error
	r.App, err = app.New(ctx, c.config(settings...), log, &r.statements, &r.stalls)
	require.NoError(c.t, err)

	done := make(chan error, 1)
	go func() { done <- r.App.Run(ctx, api, ops) }()
	r.stop = sync.OnceFunc(func() {
		r.http.CloseIdleConnections() // The server's shutdown would wait for a connection that was never used.
		cancel()
		assert.NoError(c.t, <-done, "the replica's shutdown")
		r.http.CloseIdleConnections()
	})
	c.t.Cleanup(r.stop)
	return r
}

// AddReplicaWithOwnRedisProxy starts a server that a test can cut off from Redis
// while the others still reach it.
func (c *Cluster) AddReplicaWithOwnRedisProxy() (*Replica, *faultproxy.Proxy) {
	c.t.Helper()
	proxy, through := testenv.Proxy(c.t, c.redisURL)
	return c.AddReplica("REDIS_URL=" + through), proxy
}

func (c *Cluster) listen() net.Listener {
	l, err := new(net.ListenConfig).Listen(c.t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(c.t, err)
	c.t.Cleanup(func() { _ = l.Close() })
	return l
}

// Stop shuts the replica down as a signal would, and returns once it has
// drained. It may be called again, and from any goroutine.
func (r *Replica) Stop() { r.stop() }

// Statements returns the SQL that requests sent to Postgres while do ran,
// transaction control included. Background work is left out.
func (r *Replica) Statements(do func()) []string {
	before := len(r.statements.all())
	do()
	return r.statements.all()[before:]
}

// BeginRequest sends the start of a request on a connection of its own.
func BeginRequest(t testing.TB, r *Replica, text string) net.Conn {
	t.Helper()
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(r.URL, "http://"))
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	_, err = io.WriteString(conn, text)
	require.NoError(t, err)
	return conn
}
