package breaker_test

import (
	"net/url"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/breaker"
	"keyward/internal/event"
	"keyward/internal/faultproxy"
	"keyward/internal/postgres"
	"keyward/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestAnOpeningIsReportedOnceThoughItsCommitGotNoReply(t *testing.T) {
	t.Parallel()
	database, err := url.Parse(testenv.Database(t))
	require.NoError(t, err)
	proxy, err := faultproxy.Start(database.Host)
	require.NoError(t, err)
	t.Cleanup(proxy.Close)
	database.Host = proxy.Addr()
	db, err := postgres.Open(t.Context(), database.String())
	require.NoError(t, err)
	t.Cleanup(db.Close)

	p := newPanel(t, lastTen)
	board := breaker.NewBoard(db, nil, p.Panel)
	p.calls("aaaaaabbbbbb", breaker.Wrong, 0)
	proxy.DropReplyTo("commit")
	require.Error(t, board.Report(t.Context()))
	require.NoError(t, board.Report(t.Context()))

	rows, _ := db.Query(t.Context(), `SELECT subject_id FROM events WHERE type = $1 ORDER BY serial`, event.BreakerOpened)
	opened, err := pgx.CollectRows(rows, pgx.RowTo[string])
	require.NoError(t, err)
	assert.Equal(t, []string{"a", "b"}, opened)
}
