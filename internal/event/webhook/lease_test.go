package webhook

import (
	"log/slog"
	"testing"

	"github.com/riverqueue/river/riverdriver"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/testkit/testenv"
)

func TestOnlyASilentReplicasDeliveriesReturnToTheQueue(t *testing.T) {
	t.Parallel()
	db := testenv.Pool(t, testenv.Database(t))
	replicaHolding := func(webhookID string) *Sender {
		backlog(t, db, `SELECT '`+webhookID+`' AS id`, 1)
		s, err := NewSender(&Store{db: db}, nil, slog.New(slog.DiscardHandler))
		require.NoError(t, err)
		taken, err := newDriver(db, s.lanes).GetExecutor().JobGetAvailable(t.Context(), &riverdriver.JobGetAvailableParams{MaxToLock: workers})
		require.NoError(t, err)
		require.Len(t, taken.Jobs, 1)
		return s
	}
	const pass = `UPDATE river_job SET attempted_at = attempted_at - $1::interval,
		metadata = jsonb_build_object('leased_until', (metadata->>'leased_until')::timestamptz - $1)`
	healthy, frozen := replicaHolding("healthy"), replicaHolding("frozen")
	replicaHolding("leased, then released")
	backlog(t, db, `SELECT 'released' AS id`, 1)
	exec(t, db, `UPDATE river_job SET state = 'running', attempt = attempt + 1, attempted_at = now(), attempted_by = attempted_by || '{3d409b0}'
		WHERE args->>'webhook_id' LIKE '%released'`)

	exec(t, db, pass, lease)
	require.NoError(t, healthy.Tend(t.Context()))
	assert.Equal(t, 1, count(t, db, `river_job WHERE state = 'available' AND args->>'webhook_id' = 'frozen'`))
	assert.Equal(t, 3, count(t, db, `river_job WHERE state = 'running'`), "a live replica's, and those of a release without leases")

	// The replica that wakes renews nothing for the one that took over.
	exec(t, db, `UPDATE river_job SET state = 'running', attempt = 2, attempted_at = now(), `+takeLease+` WHERE state = 'available'`, lease)
	exec(t, db, pass+` WHERE args->>'webhook_id' = 'frozen'`, lease)
	require.NoError(t, frozen.Tend(t.Context()))
	assert.Equal(t, 1, count(t, db, `river_job WHERE state = 'available' AND attempt = 2`))
}

func TestARetryThatIsDueWaitsForNoLeader(t *testing.T) {
	t.Parallel()
	db := testenv.Pool(t, testenv.Database(t))
	backlog(t, db, `SELECT unnest('{-1s,1h}'::text[]) AS id`, 1)
	exec(t, db, `UPDATE river_job SET state = 'retryable', attempt = 1, attempted_at = now() - interval '30s',
		scheduled_at = now() + (args->>'webhook_id')::interval`)
	s, err := NewSender(&Store{db: db}, nil, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	require.NoError(t, s.Tend(t.Context()))
	assert.Equal(t, 1, count(t, db, `river_job WHERE state = 'available' AND scheduled_at < now()`))
	assert.Equal(t, 1, count(t, db, `river_job WHERE state = 'retryable'`))
}
