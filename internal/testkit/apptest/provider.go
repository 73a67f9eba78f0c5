package apptest

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"keyward/internal/provider/statamicsim"
)

// AddSites adds n sites to a consumer's account at the provider, without going through Keyward.
func AddSites(c *Cluster, shop Consumer, n int) []statamicsim.Site {
	sites := make([]statamicsim.Site, n)
	for i := range sites {
		sites[i] = statamicsim.Site{Name: "By hand", Domains: []string{fmt.Sprintf("%d.by-hand.example", i)}}
	}
	return c.Sim.Add(shop.Account, sites...)
}

// FailAll makes every request to the provider meet the fault f.
func FailAll(c *Cluster, f statamicsim.Fault) {
	c.Sim.SetFaults(func(statamicsim.Request) statamicsim.Fault { return f })
}

// TouchyBreakers returns settings under which a breaker opens at the second fault
// and stays open, followed by the settings in more.
func TouchyBreakers(more ...string) []string {
	return append([]string{"BREAKER_FAILURES=2", "BREAKER_WINDOW=2", "BREAKER_OPEN_FOR=1h", "PROVIDER_ATTEMPTS=1"}, more...)
}

// Uncached returns a copy of the client whose reads bypass the cache.
func Uncached(c Client) Client { return c.With("Cache-Control", "no-cache") }

// OnBothProviders runs test once for each provider. Each call of newConsumer
// makes a consumer with an account of its own at that provider.
func OnBothProviders(t *testing.T, test func(t *testing.T, c *Cluster, newConsumer func() Consumer)) {
	t.Helper()
	t.Run("local", func(t *testing.T) {
		t.Parallel()
		c := Start(t)
		test(t, c, c.Local)
	})
	t.Run("statamic", func(t *testing.T) {
		t.Parallel()
		c := Start(t)
		test(t, c, c.Statamic)
	})
}

// DriftAfterSyncs waits for two more complete syncs of a consumer's account, and
// describes the new events that the provider caused.
func DriftAfterSyncs(t testing.TB, c *Cluster, shop Consumer, trail *Trail) (drift []string) {
	t.Helper()
	for range 2 {
		var now time.Time
		require.NoError(t, c.DB.QueryRow(t.Context(), `SELECT now()`).Scan(&now))
		c.AwaitCount(t, 1, `syncs JOIN consumers USING (account) WHERE id = $1 AND listed_at > $2`, shop.ID, now)
	}
	for _, e := range trail.News(t) {
		if e.Actor.Type == "provider" {
			drift = append(drift, fmt.Sprint(e.Type, e.Data.Domains, e.Data.Changed, e.Data.Reference))
		}
	}
	return drift
}
