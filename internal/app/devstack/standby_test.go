package devstack_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/app/devstack"
)

func TestAStandbyTakesOverWithEveryCommit(t *testing.T) {
	t.Parallel()
	first, err := devstack.StartScratchPostgres(t.Context(), t.TempDir())
	require.NoError(t, err)
	stopInCleanup(t, first.Stop)
	second, err := first.StartStandby(t.Context(), t.TempDir())
	require.NoError(t, err)
	stopInCleanup(t, second.Stop)
	require.NoError(t, second.MakeSynchronous(t.Context()))
	execute(t, first.URL("postgres"), "CREATE TABLE kept AS SELECT 'row' AS v")

	first.Crash()
	require.NoError(t, first.Start(t.Context()))
	require.NoError(t, second.TakeOver(t.Context()))

	execute(t, second.URL("postgres"), "INSERT INTO kept SELECT * FROM kept")
	assert.Equal(t, "2", query(t, second.URL("postgres"), "SELECT count(*)::text FROM kept"))
	assert.Equal(t, "sync", query(t, second.URL("postgres"), "SELECT sync_state FROM pg_stat_replication"))
	assert.Equal(t, "on", query(t, first.URL("postgres"), "SHOW transaction_read_only"))
	assert.Error(t, second.TakeOver(t.Context()))
}
