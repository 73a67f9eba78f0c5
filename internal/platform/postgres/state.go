package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// State is what a replica can do with its database.
type State string

// The states.
const (
	Writable State = "up"
	ReadOnly State = "read_only"
	Down     State = "down"
	// Stalled is a primary whose commits wait for a synchronous standby that does not answer.
	Stalled State = "stalled"
	// Lagging is a standby that is too far behind to be used.
	Lagging State = "lagging"
)

// State asks the server, on a connection that nothing else uses.
func (db *DB) State(ctx context.Context) State {
	if db.reach.silent() {
		return Down
	}
	var writable bool
	err := db.probe.conns.QueryRow(ctx, `SELECT NOT current_setting('transaction_read_only')::boolean`).Scan(&writable)
	if code(err) == tooManyConnections {
		err = db.QueryRow(ctx, `SELECT NOT current_setting('transaction_read_only')::boolean`).Scan(&writable)
	}
	switch {
	case err != nil:
		return Down
	case !writable:
		db.reconnect()
		return ReadOnly
	case db.stalled.Load():
		return Stalled
	}
	return Writable
}

// demotion is a pgx tracer that notices a write being refused as read-only. The server is then
// most likely a former primary, and its DNS name is moving to the new primary.
type demotion struct{ db *DB }

func (demotion) TraceQueryStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	return ctx
}

func (d demotion) TraceQueryEnd(_ context.Context, _ *pgx.Conn, end pgx.TraceQueryEndData) {
	if code(end.Err) == readOnly {
		d.db.reconnect()
	}
}

// reconnect replaces every connection, at most once a second. A connection that is only used for
// reads would otherwise stay on the former primary.
func (db *DB) reconnect() {
	if now := time.Now().Unix(); db.reconnected.Swap(now) != now {
		for _, p := range db.pools() {
			p.conns.Reset()
		}
	}
}

// Usage counts the connections of all of a DB's pools.
type Usage struct {
	Busy, Idle, Limit int32
	// Waits is how often a caller found its pool in use.
	Waits int64
}

// Usage returns the current counts.
func (db *DB) Usage() (u Usage) {
	for _, p := range db.pools() {
		s := p.conns.Stat()
		u.Busy += s.AcquiredConns()
		u.Idle += s.IdleConns()
		u.Limit += s.MaxConns()
		u.Waits += p.waits.Load()
	}
	return u
}

// Warnings returns what an operator should change about the database or its URL.
func (db *DB) Warnings(ctx context.Context) (warnings []string, err error) {
	l, err := db.borrow(ctx)
	if err != nil {
		return nil, err
	}
	defer l.end()
	conn := l.Conn.Conn()
	var encoding string
	var isDirect bool
	err = conn.QueryRow(ctx, `SELECT current_setting('server_encoding'), `+direct(conn), pgx.QueryExecModeExec).Scan(&encoding, &isDirect)
	if err != nil {
		return nil, err
	}
	if encoding != "UTF8" {
		warnings = append(warnings, "the database's encoding is "+encoding+
			", so other programs will misread text that is not ASCII: move the data to a database created with ENCODING 'UTF8'")
	}
	if !isDirect && conn.Config().DefaultQueryExecMode == pgx.QueryExecModeCacheStatement {
		warnings = append(warnings, "Postgres is behind a pooler: unless that supports prepared statements, "+
			"add default_query_exec_mode=cache_describe to DATABASE_URL")
	}
	return warnings, nil
}
