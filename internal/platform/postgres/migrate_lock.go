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

// migrationLock is goose's own advisory lock, held by a transaction on a
// connection of its own. A session's lock would not hold behind a pooler.
type migrationLock struct {
	cfg  *pgx.ConnConfig
	conn *pgx.Conn
}

// SessionLock polls: a statement that waited would have a snapshot, which the
// holder's CREATE INDEX CONCURRENTLY would wait for in turn.
func (m *migrationLock) SessionLock(ctx context.Context, _ *sql.Conn) (err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Hour)
	defer cancel()
	if m.conn, err = pgx.ConnectConfig(ctx, m.cfg); err != nil {
		return err
	}
	for {
		// Without arguments, Exec uses the simple protocol, which leaves no snapshot behind either.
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
