package webhook

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/platform/postgres"
	"keyward/internal/testkit/testenv"
)

func TestUnfinishedJobsKeepTheirAttemptsAndDueTimesThroughMigrations(t *testing.T) {
	t.Parallel()
	const beforeTheQueue = 25
	url := testenv.EmptyDatabase(t)
	db := testenv.Pool(t, url)
	m, err := postgres.Migrator(url)
	require.NoError(t, err)
	defer func() { assert.NoError(t, m.Close()) }()
	_, err = m.UpTo(t.Context(), beforeTheQueue)
	require.NoError(t, err)
	exec(t, db, `INSERT INTO river_job (kind, args, state, attempt, scheduled_at, finalized_at)
		SELECT 'webhook_delivery', jsonb_build_object('webhook_id', 'whk_1', 'event_id', state), state, 3, '2099-01-02Z',
			CASE WHEN state IN ('cancelled', 'completed', 'discarded') THEN now() END
		FROM unnest(enum_range(NULL::river_job_state)) state`)

	upgradeAndCheck := func() {
		t.Helper()
		require.NoError(t, postgres.MigrateUp(t.Context(), url))
		var attempts map[string]int
		require.NoError(t, db.QueryRow(t.Context(), `SELECT json_object_agg(event_id, attempts) FROM webhook_deliveries
			WHERE webhook_id = 'whk_1' AND due_at = '2099-01-02Z'`).Scan(&attempts))
		assert.Equal(t, map[string]int{"available": 3, "pending": 3, "retryable": 3, "scheduled": 3, "running": 2}, attempts)
	}
	upgradeAndCheck()
	_, err = m.DownTo(t.Context(), beforeTheQueue)
	require.NoError(t, err)
	upgradeAndCheck()
}
