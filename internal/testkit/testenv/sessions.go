package testenv

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
)

// sessions reuses a database's server processes from one client to the next, because starting a
// process and filling its caches costs more than most tests' queries do. A pooler would do the same,
// but Keyward detects a pooler and then behaves differently.
type sessions struct {
	url  string
	idle freeList[*pgconn.HijackedConn]
	open atomic.Int64
}

var (
	ready     = &pgproto3.ReadyForQuery{TxStatus: 'I'}
	terminate = encode(&pgproto3.Terminate{})
	discard   = encode(&pgproto3.Query{String: "DISCARD ALL"})
	discarded = encode(&pgproto3.CommandComplete{CommandTag: []byte("DISCARD ALL")}, ready)
)

func encode(messages ...pgproto3.Message) (wire []byte) {
	for _, m := range messages {
		wire, _ = m.Encode(wire) // fails only past a gigabyte
	}
	return wire
}

// dial is a faultproxy.Dial.
func (s *sessions) dial(ctx context.Context, _, _ string) (net.Conn, error) {
	server, err := s.take(ctx)
	if err != nil {
		return nil, err
	}
	greeting := encode(&pgproto3.AuthenticationOk{}, &pgproto3.BackendKeyData{ProcessID: server.PID, SecretKey: server.SecretKey})
	for name, value := range server.ParameterStatuses {
		greeting = append(greeting, encode(&pgproto3.ParameterStatus{Name: name, Value: value})...)
	}
	s.open.Add(1)
	return &session{Conn: server.Conn, greeting: greeting, keep: func() { s.idle.put(server) }, open: &s.open}, nil
}

// awaitDisconnects waits up to a second for the clients' Terminate messages, so that their server
// processes can be reused.
func (s *sessions) awaitDisconnects() {
	for deadline := time.Now().Add(time.Second); s.open.Load() > 0 && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
}

func (s *sessions) take(ctx context.Context) (*pgconn.HijackedConn, error) {
	if server, ok := s.idle.take(); ok {
		return server, nil
	}
	conn, err := pgconn.Connect(ctx, s.url)
	if err != nil {
		return nil, err
	}
	// On a busy machine pgconn leaves a read running, which would take the client's first reply.
	if err := conn.SyncConn(ctx); err != nil {
		return nil, errors.Join(err, conn.Close(ctx))
	}
	return conn.Hijack()
}

func (s *sessions) close() {
	for _, server := range s.idle.items {
		_ = server.Conn.Close()
	}
}

// session is one client's use of a server process. It handles the client's startup and Terminate
// messages itself, and forwards everything in between. The process is reused only if the client sends
// Terminate outside a statement and a transaction. Otherwise the process ends as usual.
type session struct {
	net.Conn
	greeting  []byte // not yet read
	keep      func()
	open      *atomic.Int64
	started   bool
	releasing atomic.Bool
	end       sync.Once // Either release or Close ends the session.
}

func (s *session) Write(p []byte) (n int, err error) {
	first := !s.started
	s.started = true
	switch {
	case first && len(p) > 4 && new(pgproto3.CancelRequest).Decode(p[4:]) == nil:
		if err = s.cancel(p); err == nil {
			err = s.release()
		}
	case first:
		_, err = s.Conn.Write(encode(&pgproto3.Sync{})) // The server answers with ReadyForQuery, which ends the greeting.
	case bytes.Equal(p, terminate):
		err = s.release()
	default:
		return s.Conn.Write(p)
	}
	return len(p), err
}

// cancel forwards a CancelRequest, which the server accepts only on a new connection.
func (s *session) cancel(request []byte) error {
	conn, err := new(net.Dialer).DialContext(context.Background(), "tcp", s.RemoteAddr().String())
	if err != nil {
		return err
	}
	defer conn.Close()
	if _, err = conn.Write(request); err == nil {
		_, err = io.Copy(io.Discard, conn)
	}
	return err
}

// release asks the server to discard the session's state. Read takes the answer.
func (s *session) release() error {
	s.end.Do(func() {
		s.releasing.Store(true)
		s.open.Add(-1)
	})
	_ = s.SetReadDeadline(time.Now().Add(time.Second))
	_, err := s.Conn.Write(discard)
	return err
}

// Read returns the greeting ahead of the server's first bytes, so p must be large enough to hold it.
func (s *session) Read(p []byte) (int, error) {
	ahead := copy(p, s.greeting)
	s.greeting = nil
	n, err := s.Conn.Read(p[ahead:])
	switch {
	case !s.releasing.Load():
		return ahead + n, err
	case bytes.Equal(p[ahead:ahead+n], discarded) && s.SetReadDeadline(time.Time{}) == nil:
		s.keep()
	default:
		_ = s.Conn.Close()
	}
	return 0, io.EOF
}

// Close closes the connection, unless the session was released. In that case Read keeps or closes it.
func (s *session) Close() (err error) {
	s.end.Do(func() {
		err = s.Conn.Close()
		s.open.Add(-1)
	})
	return err
}
