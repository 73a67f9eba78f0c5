package breaker_test

import (
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/event"
	"keyward/internal/provider/breaker"
	"keyward/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestAnOpeningIsReportedOnceThoughItsCommitGotNoReply(t *testing.T) {
	t.Parallel()
	db, proxy := testenv.FaultyDatabase(t)
	p := newGroup(t, lastTen)
	coordinator := breaker.NewCoordinator(db, nil, p.Group)
	p.calls("aaaaaabbbbbb", breaker.Wrong, 0)
	proxy.DropReplyTo("commit\x00")
	require.Error(t, coordinator.Report(t.Context()))
	require.NoError(t, coordinator.Report(t.Context()))

	rows, _ := db.Query(t.Context(), `SELECT subject_id FROM events WHERE type = $1 ORDER BY serial`, event.BreakerOpened)
	opened, err := pgx.CollectRows(rows, pgx.RowTo[string])
	require.NoError(t, err)
	assert.Equal(t, []string{"a", "b"}, opened)
}
