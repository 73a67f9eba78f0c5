package faultproxy_test

import (
	"io"
	"net"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"keyward/internal/testkit/faultproxy"
)

const patience = 30 * time.Second

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestCut(t *testing.T) {
	t.Parallel()
	proxy := proxyToEcho(t)
	conn := dial(t, proxy)
	require.NoError(t, echo(conn, "before", patience))

	proxy.Cut()
	requireClosed(t, echo(conn, "old connection", patience))
	requireClosed(t, echo(dial(t, proxy), "new connection", patience))

	proxy.Restore()
	require.NoError(t, echo(dial(t, proxy), "after", patience))
}

func TestSilence(t *testing.T) {
	t.Parallel()
	proxy := proxyToEcho(t)
	idle := dial(t, proxy)
	require.NoError(t, echo(idle, "before", patience))

	proxy.Silence()
	busy := dial(t, proxy)
	require.ErrorIs(t, echo(busy, "lost", 500*time.Millisecond), os.ErrDeadlineExceeded)
	assert.Zero(t, proxy.Count("lost"))

	proxy.Restore()
	require.NoError(t, echo(idle, "after", patience))
	requireClosed(t, echo(busy, "after", patience))
}

func TestDropReplyToStrikesOnce(t *testing.T) {
	t.Parallel()
	proxy := proxyToEcho(t)
	proxy.DropReplyTo("SET")
	conn := dial(t, proxy)

	require.NoError(t, echo(conn, "GET k", patience))
	requireClosed(t, echo(conn, "SET k", patience))
	require.NoError(t, echo(dial(t, proxy), "SET k", patience))

	assert.Equal(t, 2, proxy.Count("SET"))
	assert.Equal(t, 3, proxy.Count(""))
}

func proxyToEcho(t *testing.T) *faultproxy.Proxy {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				_, _ = io.Copy(conn, conn)
			}()
		}
	}()
	proxy, err := faultproxy.Start(listener.Addr().String())
	require.NoError(t, err)
	t.Cleanup(proxy.Close)
	return proxy
}

func dial(t *testing.T, proxy *faultproxy.Proxy) net.Conn {
	t.Helper()
	conn, err := net.Dial("tcp", proxy.Addr())
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// echo sends message and waits for as many bytes to come back.
func echo(conn net.Conn, message string, wait time.Duration) error {
	if err := conn.SetDeadline(time.Now().Add(wait)); err != nil {
		return err
	}
	if _, err := io.WriteString(conn, message); err != nil {
		return err
	}
	_, err := io.ReadFull(conn, make([]byte, len(message)))
	return err
}

func requireClosed(t *testing.T, err error) {
	t.Helper()
	require.Error(t, err)
	require.NotErrorIs(t, err, os.ErrDeadlineExceeded)
}
