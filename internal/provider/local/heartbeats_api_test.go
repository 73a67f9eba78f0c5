package local_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/testkit/apptest"
)

func TestACertificateWithAHeartbeat(t *testing.T) {
	t.Parallel()
	// seated returns an installation that was last seen some minutes into a lease of ten.
	seated := func(t *testing.T, v vendor, minutes int) (sold, apptest.Software) {
		v.plan(t, "floating", `"max_activations": 1, "seat_lease": "PT10M"`)
		l, software := v.sell(t, `"plan": "floating"`)
		software.As("desk").Activate().Is(t, 200)
		v.cluster.Exec(t, `UPDATE activations SET last_seen_at = now() - $2 * interval '1 minute' WHERE license_id = $1`, l.ID, minutes)
		return l, software.As("desk")
	}
	minutesLeft := func(t *testing.T, s apptest.Software) float64 {
		return time.Until(apptest.Data[apptest.Certificate](t, s.Certify()).ExpiresAt).Minutes()
	}
	asVendors(t, map[string]func(*testing.T, vendor){
		"renews the lease, and lasts as long": func(t *testing.T, v vendor) {
			_, desk := seated(t, v, 6)
			assert.InDelta(t, 4, minutesLeft(t, desk), 1)
			assert.InDelta(t, 10, minutesLeft(t, desk.WithHeartbeat()), 1)
			assert.InDelta(t, 10, minutesLeft(t, desk.On(v.cluster.Replica)), 1)
		},
		"renews a site's lease": func(t *testing.T, v vendor) {
			v.plan(t, "sites", `"max_activations": 1, "seat_by": "domain", "seat_lease": "PT10M", "free_hosts": ["staging.*"]`)
			l, software := v.sell(t, `"plan": "sites"`)
			software.At("example.com").Activate().Is(t, 200)
			v.cluster.Exec(t, `UPDATE activations SET last_seen_at = now() - interval '6 minutes' WHERE license_id = $1`, l.ID)
			software.At("staging.example.com").WithHeartbeat().Certify().Is(t, 200)
			assert.InDelta(t, 4, minutesLeft(t, software.At("example.com")), 1)
			assert.InDelta(t, 10, minutesLeft(t, software.At("www.example.com").WithHeartbeat()), 1)
		},
		"lets the seat of a host that became free lapse": func(t *testing.T, v vendor) {
			v.plan(t, "sites", `"max_activations": 1, "seat_by": "domain", "seat_lease": "PT10M"`)
			l, software := v.sell(t, `"plan": "sites"`)
			staging := software.At("staging.example.com")
			staging.Activate().Is(t, 200)
			v.Patch(plans+"/sites", `{"free_hosts": ["staging.*"]}`).Is(t, 200)
			for range 2 {
				v.cluster.Exec(t, `UPDATE activations SET last_seen_at = last_seen_at - interval '6 minutes' WHERE license_id = $1`, l.ID)
				staging.WithHeartbeat().Certify().Is(t, 200)
			}
			software.At("example.com").Activate().Is(t, 200)
		},
		"does not bring back a lapsed seat": func(t *testing.T, v vendor) {
			_, desk := seated(t, v, 11)
			assert.Equal(t, "not_activated", desk.WithHeartbeat().Certify().Fails(t, 422, "license_invalid").Verdict)
			assert.Equal(t, "not_activated", desk.Verdict(t))
		},
		"renews nothing if it is refused": func(t *testing.T, v vendor) {
			l, desk := seated(t, v, 6)
			v.Post(l.Path()+"/suspend", "").Is(t, 200)
			assert.Equal(t, "suspended", desk.WithHeartbeat().Certify().Fails(t, 422, "license_invalid").Verdict)
			v.Post(l.Path()+"/reinstate", "").Is(t, 200)
			assert.InDelta(t, 4, minutesLeft(t, desk), 1)
		},
		"is refused if the seat is freed meanwhile": func(t *testing.T, v vendor) {
			l, desk := seated(t, v, 6)
			freeing, err := v.cluster.DB.Begin(t.Context())
			require.NoError(t, err)
			defer func() { _ = freeing.Rollback(t.Context()) }() // If the test fails, the pool could not close otherwise.
			var holder int
			require.NoError(t, freeing.QueryRow(t.Context(), `DELETE FROM activations WHERE license_id = $1 RETURNING pg_backend_pid()`, l.ID).Scan(&holder))
			waiting := make(chan apptest.Answer, 1)
			go func() { waiting <- desk.WithHeartbeat().Certify() }()
			v.cluster.AwaitCount(t, 1, `pg_stat_activity WHERE $1 = ANY(pg_blocking_pids(pid))`, holder)
			require.NoError(t, freeing.Commit(t.Context()))
			assert.Equal(t, "not_activated", apptest.Await(t, waiting).Fails(t, 422, "license_invalid").Verdict)
		},
		"needs no seat where the license needs none": func(t *testing.T, v vendor) {
			_, software := v.sell(t, `"max_activations": null`)
			software.WithHeartbeat().Certify().Is(t, 200)
		},
	})
}
