package testenv_test

import (
	"context"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/testkit/testenv"
)

// useWarm lets a client use a warm database, and returns its server process once the proxies have stopped.
func useWarm(t *testing.T, name string, use func(*testing.T, *pgx.Conn)) (pid uint32) {
	t.Helper()
	t.Run(name, func(t *testing.T) {
		_, through, _ := testenv.WarmDatabase(t)
		conn := connect(t, through)
		require.NoError(t, conn.QueryRow(t.Context(), "SELECT pg_backend_pid()").Scan(&pid))
		assert.Equal(t, pid, conn.PgConn().PID(), "or Keyward would take it for a pooler")
		use(t, conn)
	})
	return pid
}

func TestAWarmSessionKeepsNothingOfItsLastClient(t *testing.T) {
	t.Parallel()
	leave := func(sql string) func(*testing.T, *pgx.Conn) {
		return func(t *testing.T, conn *pgx.Conn) {
			var changed bool
			require.NoError(t, conn.QueryRow(t.Context(), "SELECT current_setting('lock_timeout') <> '0'").Scan(&changed))
			assert.False(t, changed)
			_, err := conn.Exec(t.Context(), sql)
			require.NoError(t, err)
			require.NoError(t, conn.Close(t.Context()))
		}
	}
	first := useWarm(t, "a setting", leave("SET lock_timeout = 5"))
	assert.Equal(t, first, useWarm(t, "a transaction", leave("BEGIN; SET lock_timeout = 5")))
	assert.NotEqual(t, first, useWarm(t, "a statement is canceled", func(t *testing.T, conn *pgx.Conn) {
		ctx, done := context.WithCancel(t.Context())
		defer done()
		go func() {
			for ctx.Err() == nil {
				_ = conn.PgConn().CancelRequest(ctx)
			}
		}()
		_, err := conn.Exec(t.Context(), "SELECT pg_sleep(60)")
		assert.ErrorContains(t, err, "canceling statement")
	}))
}
