// Package cork sends an HTTP answer in one system call. net/http fills a buffer
// of 4 KiB, sends it, and then sends the rest, and that second call costs more
// than all of Keyward's own work on a cached page.
package cork

import (
	"cmp"
	"context"
	"net"
	"net/http"
)

// fits is a body that, with its headers, surely fits net/http's buffer.
const fits = 3 << 10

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

// conn needs no lock: HTTP/1 writes from the handler's goroutine alone.
type conn struct {
	*net.TCPConn
	corked bool
	held   []byte
}

// Write, while corked, holds a first buffer back and sends it with the next.
func (c *conn) Write(p []byte) (int, error) {
	switch {
	case len(c.held) > 0:
		both := net.Buffers{c.held, p}
		c.held, c.corked = c.held[:0], false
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

// Write is w.Write for the whole body of the request with the given context.
func Write(ctx context.Context, w http.ResponseWriter, body []byte) (int, error) {
	if len(body) <= fits {
		return w.Write(body)
	}
	c, ok := ctx.Value(connKey{}).(*conn)
	if !ok {
		return w.Write(body)
	}
	c.corked = true
	n, err := w.Write(body)
	err = cmp.Or(err, http.NewResponseController(w).Flush())
	if c.corked = false; len(c.held) > 0 {
		_, last := c.Write(nil)
		err = cmp.Or(err, last)
	}
	return n, err
}
