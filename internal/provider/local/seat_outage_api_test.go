package local_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"keyward/internal/testkit/apptest"
)

func TestLeasesStandStillDuringAnOutage(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	v := vendor{c.Local(), c, c.Replica}
	v.plan(t, "floating", `"max_activations": 2, "seat_lease": "PT10M"`)
	_, software := v.sell(t, `"plan": "floating"`)
	for _, name := range []string{"live", "lapsed"} {
		software.As(name).Activate().Is(t, 200)
	}
	// The last pulse was an hour ago, five minutes after one heartbeat and eleven after the other.
	apptest.Eventually(t, "there is a pulse", func() bool { return c.Count(t, "pulse") == 1 })
	c.Exec(t, `DELETE FROM outages; UPDATE pulse SET at = now() - interval '1 hour';
		UPDATE activations SET last_seen_at = now() - interval '1 minute' * CASE fingerprint WHEN 'live' THEN 65 ELSE 71 END`)
	judge := func() {
		assert.Equal(t, "valid", software.As("live").Verdict(t))
		assert.Equal(t, "not_activated", software.As("lapsed").Verdict(t))
	}
	judge()
	apptest.Eventually(t, "the outage is over", func() bool { return c.Count(t, "outages") > 0 })
	judge()
	assert.WithinDuration(t, time.Now().Add(5*time.Minute), apptest.Data[apptest.Certificate](t, software.As("live").Certify()).ExpiresAt, time.Minute)
	software.As("new").Activate().Is(t, 200)
	software.As("one too many").Activate().Fails(t, 409, "activation_limit")
	software.As("live").Heartbeat().Is(t, 200)
}
