package postgres

import (
	"context"
	"errors"
	"net"
	"strings"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// commitSQL ends every transaction. A transaction that changed nothing may still
// rest on an earlier commit, as when a delete finds its row gone. Postgres waits
// for its synchronous standbys only if a transaction has written to the log, so
// such a transaction writes a message there.
const commitSQL = `SELECT pg_logical_emit_message(true, 'keyward', pg_current_xact_id()::text) ` +
	`WHERE pg_current_xact_id_if_assigned() IS NULL; COMMIT`

// Confirm returns once everything that could be read so far is as durable as a
// commit. It is for a success that rests on an earlier write and needs no new one.
func (p *Pool) Confirm(ctx context.Context) error {
	return pgx.BeginFunc(ctx, p, func(pgx.Tx) error { return nil })
}

// CheckCommits fails while commits wait for a synchronous standby that does not
// answer. A write that is refused is certain to have no effect, and leaves no
// further server process waiting.
func (p *Pool) CheckCommits() error {
	if p.db.stalled.Load() {
		return errStalled
	}
	return nil
}

// inDoubtError is the failure of a write that Postgres may have committed, or may yet.
type inDoubtError struct{ error }

func (e inDoubtError) Unwrap() error { return e.error }

// InDoubt reports whether the write that failed with err may take effect all the same.
func InDoubt(err error) bool {
	_, inDoubt := errors.AsType[inDoubtError](err)
	return inDoubt
}

// markDoubt takes the error of a statement that commits. Only the server's own
// refusal proves a rollback. After a timeout, a broken connection (class 08) or a
// shutdown (class 57), nobody knows.
func markDoubt(err error) error {
	state := code(err)
	refused := state != "" && !strings.HasPrefix(state, "08") && !strings.HasPrefix(state, "57")
	if refused || (!Unavailable(err) && !errors.Is(err, context.Canceled)) {
		return err
	}
	return inDoubtError{err}
}

// When pgx gives up on a statement, it dials the server to cancel that statement.
// A commit that is canceled while it waits for a standby is not undone. It stops
// waiting, and so shows its rows to every reader although a failover would lose
// them. A cancelGuard refuses that dial during a commit, which leaves the rows
// hidden until the standby has them.
type cancelGuard struct{ committing atomic.Bool }

const cancelGuardKey = "keyward.cancelGuard"

var errCancelRefused = errors.New("a commit is never canceled")

// guardCancels gives a connection that is about to be made its cancelGuard.
func guardCancels(_ context.Context, cfg *pgx.ConnConfig) error {
	guard := &cancelGuard{}
	dial := cfg.DialFunc
	cfg.DialFunc = func(ctx context.Context, network, addr string) (net.Conn, error) {
		if guard.committing.Load() {
			return nil, errCancelRefused
		}
		return dial(ctx, network, addr)
	}
	cfg.AfterConnect = func(_ context.Context, conn *pgconn.PgConn) error {
		conn.CustomData()[cancelGuardKey] = guard
		return nil
	}
	return nil
}

// commit never cancels, even if the caller hangs up, and marks a failure whose outcome is unknown.
func (db *DB) commit(ctx context.Context, tx pgx.Tx) error {
	conn := tx.Conn().PgConn()
	guard := conn.CustomData()[cancelGuardKey].(*cancelGuard)
	guard.committing.Store(true)
	err := markDoubt(tx.Commit(context.WithoutCancel(ctx)))
	if InDoubt(err) {
		db.doubted.Store(true)
	}
	if conn.IsClosed() {
		// pgx would keep the connection's place in the pool until the server hangs up.
		_ = conn.Conn().Close()
	} else {
		guard.committing.Store(false)
	}
	return err
}

// AwaitDoubtfulCommits reports whether this replica has had commits in doubt since the last
// call, all of which have now ended. Such a commit may show its rows long after its request failed.
func (db *DB) AwaitDoubtfulCommits(ctx context.Context) (bool, error) {
	if !db.doubted.Swap(false) {
		return false, nil
	}
	if err := db.Confirm(ctx); err != nil {
		db.doubted.Store(true)
		return false, err
	}
	return true, nil
}
