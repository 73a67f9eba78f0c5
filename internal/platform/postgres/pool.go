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
	// rest is how long a turn lies unused after the server refused a connection for it.
	rest = time.Second
)

// Pool lends connections, first come first served. No tenant holds more than a
// third of them at once.
type Pool struct {
	db      *DB
	conns   *pgxpool.Pool
	turns   chan struct{}
	shares  *slots.Keyed
	rows    *slots.Keyed
	timeout time.Duration
	begin   pgx.TxOptions
	waits   atomic.Int64
}

func (db *DB) newPool(ctx context.Context, cfg *pgxpool.Config, size, keep int32, timeout time.Duration) (*Pool, error) {
	cfg = cfg.Copy()
	cfg.MaxConns, cfg.MinConns = size, min(keep, size)
	conns, err := pgxpool.NewWithConfig(ctx, cfg)
	// Postgres itself ends the transaction of a replica that has frozen, and does so
	// before those who wait for its locks give up. SET LOCAL holds behind a pooler too.
	ms := timeout.Milliseconds()
	begin := fmt.Sprintf(`BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = %d; `+
		`SET LOCAL lock_timeout = %d; SET LOCAL statement_timeout = %d`, ms*3/5, ms*4/5, ms*9/10)
	return &Pool{
		db: db, conns: conns, turns: make(chan struct{}, size), timeout: timeout, begin: pgx.TxOptions{BeginQuery: begin, CommitQuery: commitSQL},
		shares: slots.New(int(size+2)/3, maxWaiting), rows: slots.New(1, maxWaiting),
	}, err
}

// Unshared returns the connections themselves, for a library that takes nothing
// else. Its statements wait for no turn, and its transactions get no timeouts.
func (p *Pool) Unshared() *pgxpool.Pool { return p.conns }

type tenantKey struct{}

// ForTenant charges the connections that are used under ctx to a tenant's share.
func ForTenant(ctx context.Context, tenant string) context.Context {
	return context.WithValue(ctx, tenantKey{}, tenant)
}

// loan is a connection, with the turn and the share that it was taken under.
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
		if l.leaveShare, ok = p.shares.Take(waiting, tenant); !ok {
			return nil, gaveUp(ctx, errShareInUse)
		}
	}
	for p.takeTurn(waiting) {
		conn, err := p.acquire(waiting)
		if err == nil {
			l.Conn = conn
			return l, nil
		}
		if code(err) != tooManyConnections {
			<-p.turns
			l.leaveShare()
			return nil, err
		}
		// With fewer turns, callers queue for the connections that are open already.
		time.AfterFunc(rest, func() { <-p.turns })
	}
	l.leaveShare()
	return nil, gaveUp(ctx, errPoolInUse)
}

// acquire spares those who queued behind a silent server a timeout of their own.
func (p *Pool) acquire(ctx context.Context) (*pgxpool.Conn, error) {
	if p.db.reach.silent() {
		return nil, errSilent
	}
	return p.conns.Acquire(ctx)
}

func (p *Pool) takeTurn(ctx context.Context) bool {
	if len(p.turns) == cap(p.turns) {
		p.waits.Add(1)
	}
	select {
	case p.turns <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

// gaveUp returns why a wait ended: the caller's own context, if that has ended.
func gaveUp(ctx context.Context, otherwise error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return otherwise
}

func (l *loan) ended() bool { return l.Conn == nil }

// end may be called again.
func (l *loan) end() {
	if !l.ended() {
		l.Release()
		l.Conn = nil
		<-l.pool.turns
		l.leaveShare()
	}
}
