package local_test

import (
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/license"
	"keyward/internal/provider/local"
	"keyward/internal/testkit/testenv"
)

func TestTheLimitHoldsWhoeverElseChangesTheSeats(t *testing.T) {
	t.Parallel()
	db := testenv.Pool(t, testenv.Database(t))
	p, req := newAccount(t, db)
	made, err := p.Create(t.Context(), req, license.Change{
		Name: field.Some("Campus"), Terms: license.TermsChange{MaxActivations: field.Some(new(30))},
	}, false)
	require.NoError(t, err)
	exec := func(sql string) {
		t.Helper()
		_, err := db.Exec(t.Context(), sql)
		require.NoError(t, err)
	}
	licensees, machines := license.LicenseeService{Registry: local.NewRegistry(db, 1)}, 0
	race := func() int {
		var all sync.WaitGroup
		var seated atomic.Int64
		for range 20 {
			machines++
			seat := license.Seat{Fingerprint: strconv.Itoa(machines)}
			all.Go(func() {
				_, _, err := licensees.Activate(t.Context(), license.Credential{ConsumerID: req.ConsumerID, Key: made.License.Key}, seat, "")
				if err == nil {
					seated.Add(1)
				} else {
					assert.True(t, fault.Is(err, fault.ActivationLimit), err)
				}
			})
		}
		all.Wait()
		return int(seated.Load())
	}

	exec(`INSERT INTO activations (license_id, fingerprint, id, domain, label, created_at)
		SELECT id, 'old' || i, 'act_' || i, '', '', now() FROM licenses, generate_series(1, 25) i`)
	assert.Equal(t, 5, race(), "after seats were added by hand")
	exec(`DELETE FROM activations WHERE id IN ('act_1', 'act_2')`)
	assert.Equal(t, 2, race(), "after seats were deleted by hand")
	exec(`DELETE FROM activations WHERE id = 'act_3'`)
	assert.Equal(t, 1, race())
	exec(`UPDATE licenses SET seats = seats - 3`)
	assert.Equal(t, 3, race(), "the count is read, and the seats are not counted")
}
