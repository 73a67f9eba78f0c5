// Package cork sends an HTTP response in one system call. Without it, net/http sends the first 4
// KiB when its buffer fills, and the rest in a second call. That second call costs more than all of
// Keyward's own work on a cached page.
//
// The name comes from TCP_CORK: a corked connection holds data back to send it together.
package cork

import (
	"context"
	"errors"
	"net"
	"net/http"
)

// smallBody is a body size that fits in net/http's buffer together with its headers. Such a
// response is sent in one call anyway.
const smallBody = 3 << 10

// Listener returns l with connections that Write can cork. Its server must have
// ConnContext set to [ConnContext].
func Listener(l net.Listener) net.Listener { return listener{l} }

type listener struct{ net.Listener }

func (l listener) Accept() (net.Conn, error) {
	c, err := l.Listener.Accept()
	if tcp, ok := c.(*net.TCPConn); ok {
		return &conn{TCPConn: tcp}, nil
	}
	return c, err
}

// conn is a connection that can be corked. It needs no lock, because HTTP/1 writes only from the
// handler's goroutine.
type conn struct {
	*net.TCPConn
	corked bool
	held   []byte
}

// Write implements net.Conn. While the connection is corked, it holds back net/http's first full
// buffer, and sends it together with the next write.
func (c *conn) Write(p []byte) (int, error) {
	switch {
	case len(c.held) > 0:
		both := net.Buffers{c.held, p}
		c.held = c.held[:0]
		c.corked = false
		if _, err := both.WriteTo(c.TCPConn); err != nil {
			return 0, err
		}
		return len(p), nil
	case c.corked && len(p) == 4<<10:
		c.held = append(c.held, p...)
		return len(p), nil
	}
	return c.TCPConn.Write(p)
}

type connKey struct{}

// ConnContext is for [http.Server.ConnContext].
func ConnContext(ctx context.Context, c net.Conn) context.Context {
	return context.WithValue(ctx, connKey{}, c)
}

// Write writes a whole response body to w, in one system call if it can. ctx must be the request's
// context.
func Write(ctx context.Context, w http.ResponseWriter, body []byte) (int, error) {
	if len(body) <= smallBody {
		return w.Write(body)
	}
	c, ok := ctx.Value(connKey{}).(*conn)
	if !ok {
		return w.Write(body)
	}
	c.corked = true
	n, writeErr := w.Write(body)
	flushErr := http.NewResponseController(w).Flush()
	c.corked = false
	// If the response was exactly one buffer long, no second write has come to send it.
	var heldErr error
	if len(c.held) > 0 {
		_, heldErr = c.Write(nil)
	}
	return n, errors.Join(writeErr, flushErr, heldErr)
}
