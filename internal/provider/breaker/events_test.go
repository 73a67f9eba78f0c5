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
	p.calls("aaaaaabbbbbb", breaker.BadAnswer, 0)
	proxy.DropReplyTo("COMMIT\x00")
	require.Error(t, coordinator.Report(t.Context()))
	require.NoError(t, coordinator.Report(t.Context()))

	rows, _ := db.Query(t.Context(), `SELECT subject_id FROM events WHERE type = $1 ORDER BY serial`, event.BreakerOpened)
	opened, err := pgx.CollectRows(rows, pgx.RowTo[string])
	require.NoError(t, err)
	assert.Equal(t, []string{"a", "b"}, opened)
}

func TestAnOpeningHasItsCauseAndABoundedListOfConsumers(t *testing.T) {
	t.Parallel()
	db, _ := testenv.FaultyDatabase(t)
	_, err := db.Exec(t.Context(), `INSERT INTO consumers (id, name, provider, account, credential, abilities, rate_limit_per_minute)
		SELECT 'con_' || i, 'Consumer ' || i, 'provider', CASE WHEN i <= 2 THEN 'a' ELSE 'other' END, 'sealed', '{}', 1 FROM generate_series(1, 150) i`)
	require.NoError(t, err)
	p := newGroup(t, lastTen)
	p.calls("aaaaaa", breaker.BadAnswer, 0)
	p.calls("bbbbbb", breaker.Answered, slow)
	p.calls("ccc", breaker.NoAnswer, 0)
	p.calls("def", breaker.Unreachable, 0)
	require.NoError(t, breaker.NewCoordinator(db, nil, p.Group).Report(t.Context()))

	rows, _ := db.Query(t.Context(), `SELECT concat_ws(' ', subject_id, details->>'cause', json_array_length(details->'consumers'), details->>'consumer_count')
		FROM events ORDER BY serial`)
	opened, err := pgx.CollectRows(rows, pgx.RowTo[string])
	require.NoError(t, err)
	assert.Equal(t, []string{"a failure_rate 2 2", "b slow_rate", "c no_answer", "provider unreachable 100 150"}, opened)
}
