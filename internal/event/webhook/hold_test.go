package webhook

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/testkit/testenv"
)

func TestAHeldDeliveryUsesNoAttemptAndNoWorkerUntilItIsPruned(t *testing.T) {
	t.Parallel()
	db := testenv.Pool(t, testenv.Database(t))
	s := senderWithOneDelivery(t, db, func(http.ResponseWriter, *http.Request) { t.Error("a held delivery was sent") })
	claims, err := s.claim(t.Context())
	require.NoError(t, err)
	exec(t, db, `UPDATE consumers SET active = false`)
	s.workers.finish(s.deliver(t.Context(), claims[0]))
	require.NoError(t, s.Drain(t.Context()))

	claims, err = s.claim(t.Context())
	require.NoError(t, err)
	assert.Empty(t, claims)

	for _, step := range []struct{ days, left int }{{29, 1}, {31, 0}} {
		exec(t, db, `UPDATE webhook_deliveries SET due_at = now() - $1::int * interval '24 hours'`, step.days)
		require.NoError(t, s.store.Prune(t.Context()))
		assert.Equal(t, step.left, count(t, db, "webhook_deliveries WHERE attempts = 0"), "after %d days", step.days)
	}
}
