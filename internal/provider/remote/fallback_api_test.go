package remote_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"keyward/internal/provider/statamicsim"
	"keyward/internal/testkit/apptest"
)

func TestAStaleListHasEveryConfirmedWrite(t *testing.T) {
	t.Parallel()
	for name, f := range map[string]statamicsim.Fault{"failed": {Status: 500}, "slow": {Hang: true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := apptest.Start(t, "PROVIDER_TIMEOUT=1m")
			shop := c.Statamic()
			gone, renamed := shop.Issue(t, "gone.example.com"), shop.Issue(t, "renamed.example.com")
			shop.Licenses(t)
			shop.Delete(gone.Path()).Is(t, 204)
			renamed = apptest.Data[apptest.License](t, shop.Patch(renamed.Path(), `{"name": "Renamed"}`))
			made := shop.Issue(t, "made.example.com")

			apptest.FailAll(c, f)
			for range 2 {
				reader := shop.On(c.AddReplica("CACHE_STALE_WAIT=50ms"))
				list := reader.Get(licenses)
				assert.ElementsMatch(t, []apptest.License{made, renamed}, apptest.Data[[]apptest.License](t, list))
				assert.True(t, list.Meta(t).Stale)
				assert.Contains(t, list.Header.Get("Cache-Status"), "detail=stale")
				assert.True(t, reader.Get(made.Path()).Meta(t).Stale)
				reader.Get(gone.Path()).Is(t, 404)
			}
		})
	}
}

func TestAnOpenBreakerServesTheStaleListWithoutACall(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Statamic()
	shop.Licenses(t)
	made := shop.Issue(t, "shop.example.com")
	c.Admin.Post(breakers+"/statamic/hold", "").Is(t, 200)

	calls := c.Sim.Calls("")
	assert.Equal(t, []apptest.License{made}, shop.Licenses(t))
	assert.Equal(t, calls, c.Sim.Calls(""))
	apptest.AwaitMetric(t, c.Replica, `keyward_cache_reads_total{outcome="stale"} 1`)
	shop.On(c.AddReplica("CACHE_TTL=1ms", "CACHE_STALE_FOR=0s")).Get(licenses).Fails(t, 504, "provider_unavailable")

	c.Admin.Post(breakers+"/statamic/reset", "").Is(t, 200)
	assert.False(t, shop.Get(licenses).Meta(t).Stale)
}
