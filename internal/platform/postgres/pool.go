package postgres

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"keyward/internal/platform/slots"
)

const (
	// maxWaiting bounds the callers that queue for one tenant's share, or for one row.
	maxWaiting = 2000
	// refusalBackoff is how long the pool shrinks by one connection after the server has refused
	// to open one.
	refusalBackoff = time.Second
)

// Pool lends connections, first come first served. A caller needs one of the pool's permits, of
// which there are as many as connections. No tenant may hold more than a third of the permits at
// once.
type Pool struct {
	db      *DB
	conns   *pgxpool.Pool
	permits chan struct{}
	shares  *slots.Keyed
	rows    *slots.Keyed
	timeout time.Duration
	begin   pgx.TxOptions
	waits   atomic.Int64
}

func (db *DB) newPool(ctx context.Context, cfg *pgxpool.Config, size, keep int32, timeout time.Duration) (*Pool, error) {
	cfg = cfg.Copy()
	cfg.MaxConns = size
	cfg.MinConns = min(keep, size)
	conns, err := pgxpool.NewWithConfig(ctx, cfg)
	// Every transaction sets its own timeouts, with SET LOCAL so that they also work behind a
	// pooler. The idle timeout is the shortest. So Postgres ends the transaction of a frozen
	// replica, and frees its locks, before those who wait for the locks give up.
	ms := timeout.Milliseconds()
	begin := fmt.Sprintf(`BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = %d; `+
		`SET LOCAL lock_timeout = %d; SET LOCAL statement_timeout = %d`, ms*3/5, ms*4/5, ms*9/10)
	return &Pool{
		db: db, conns: conns, permits: make(chan struct{}, size), timeout: timeout, begin: pgx.TxOptions{BeginQuery: begin, CommitQuery: commitSQL},
		shares: slots.New(int(size+2)/3, maxWaiting), rows: slots.New(1, maxWaiting),
	}, err
}

type tenantKey struct{}

// ForTenant charges the connections that are used under ctx to a tenant's share.
func ForTenant(ctx context.Context, tenant string) context.Context {
	return context.WithValue(ctx, tenantKey{}, tenant)
}

// loan is a borrowed connection, together with the permit and the tenant's share that it uses.
type loan struct {
	*pgxpool.Conn
	pool       *Pool
	leaveShare func()
}

func (p *Pool) borrow(ctx context.Context) (*loan, error) {
	if p.db.reach.silent() {
		return nil, errSilent
	}
	waiting, cancel := context.WithTimeout(ctx, p.timeout)
	defer cancel()
	l := &loan{pool: p, leaveShare: func() {}}
	if tenant, ok := ctx.Value(tenantKey{}).(string); ok {
		leave, ok := p.shares.Take(waiting, tenant)
		if !ok {
			return nil, gaveUp(ctx, errShareInUse)
		}
		l.leaveShare = leave
	}
	for p.takePermit(waiting) {
		conn, err := p.acquire(waiting)
		if err == nil {
			l.Conn = conn
			return l, nil
		}
		if code(err) != tooManyConnections {
			<-p.permits
			l.leaveShare()
			return nil, err
		}
		// The server is out of connections. Hold this permit back for a while, so that callers
		// queue for the connections that are already open.
		time.AfterFunc(refusalBackoff, func() { <-p.permits })
	}
	l.leaveShare()
	return nil, gaveUp(ctx, errPoolInUse)
}

// acquire checks again for a silent server, which may have been noticed while the caller waited
// for its permit.
func (p *Pool) acquire(ctx context.Context) (*pgxpool.Conn, error) {
	if p.db.reach.silent() {
		return nil, errSilent
	}
	return p.conns.Acquire(ctx)
}

func (p *Pool) takePermit(ctx context.Context) bool {
	if len(p.permits) == cap(p.permits) {
		p.waits.Add(1)
	}
	select {
	case p.permits <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

// gaveUp returns the error for a wait that ended without success. That is the error of the
// caller's own context if the context has ended, and otherwise the given error.
func gaveUp(ctx context.Context, otherwise error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return otherwise
}

func (l *loan) ended() bool { return l.Conn == nil }

// end gives the connection back. Calling it again does nothing.
func (l *loan) end() {
	if !l.ended() {
		l.Release()
		l.Conn = nil
		<-l.pool.permits
		l.leaveShare()
	}
}
