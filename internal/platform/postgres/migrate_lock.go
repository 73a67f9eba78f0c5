package postgres

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/pressly/goose/v3/lock"
)

// migrationLock takes goose's advisory lock in a transaction, on a separate connection. goose
// would take it for the session, and that does not work behind a transaction pooler.
type migrationLock struct {
	cfg  *pgx.ConnConfig
	conn *pgx.Conn
}

// SessionLock polls for the lock. A statement that blocked on the lock would hold a snapshot. The
// migration that has the lock may be running CREATE INDEX CONCURRENTLY, which waits for all
// snapshots, so the two would deadlock.
func (m *migrationLock) SessionLock(ctx context.Context, _ *sql.Conn) (err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Hour)
	defer cancel()
	m.conn, err = pgx.ConnectConfig(ctx, m.cfg)
	if err != nil {
		return err
	}
	for {
		// Without arguments, Exec uses the simple protocol, which holds no snapshot after the statement.
		tag, err := m.conn.Exec(ctx, fmt.Sprintf(`BEGIN ISOLATION LEVEL READ COMMITTED;
			SET LOCAL idle_in_transaction_session_timeout = 0; SELECT WHERE pg_try_advisory_xact_lock(%d)`, lock.DefaultLockID))
		if err == nil && tag.RowsAffected() == 1 {
			return nil
		}
		if err == nil {
			_, err = m.conn.Exec(ctx, `ROLLBACK`)
		}
		if err != nil {
			return errors.Join(err, m.conn.Close(ctx))
		}
		time.Sleep(100 * time.Millisecond)
	}
}

func (m *migrationLock) SessionUnlock(ctx context.Context, _ *sql.Conn) error {
	_, err := m.conn.Exec(ctx, `ROLLBACK`)
	return errors.Join(err, m.conn.Close(ctx))
}
