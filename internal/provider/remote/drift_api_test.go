package remote_test

import (
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"keyward/internal/provider/statamicsim"
	"keyward/internal/testkit/apptest"
)

func TestOnlyWhatKeywardDidNotDoIsDrift(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, "RECONCILE_EVERY=50ms")
	shop := c.Statamic()
	sites, trail := apptest.AddSites(c, shop, 6), shop.Follow(t, events)
	c.Sim.SetPageSize(2)
	c.AddReplica("SYNC_EVERY=40ms")
	c.AddReplica("SYNC_EVERY=40ms")
	assert.Empty(t, apptest.DriftAfterSyncs(t, c, shop, trail), "the baseline")

	for i := range 5 { // and each delete makes a site slip between pages
		c.Sim.Script("POST", apptest.FailAfterCommit)
		l := shop.Create(t, siteNumber(i))
		shop.Patch(l.Path(), `{"name": "Ours"}`).Is(t, 200)
		if i%2 == 0 {
			shop.Delete(l.Path()).Is(t, 204)
		}
	}
	c.Sim.Script("GET", apptest.FailBeforeCommit, apptest.FailBeforeCommit)
	assert.Empty(t, apptest.DriftAfterSyncs(t, c, shop, trail), "own writes and failed lists")

	shop.Patch(licenses+"/"+sites[0].Key, `{"reference": "client-1"}`).Is(t, 200)
	c.Sim.Remove(shop.Account, sites[0].Key)
	sites[1].Name = "Renamed"
	c.Sim.Replace(shop.Account, sites[1])
	twin := c.Sim.Add(shop.Account, statamicsim.Site{Name: "Twin", Domains: []string{"www.1.example.com"}})[0]
	assert.ElementsMatch(t, []string{
		"license.vanished[0.by-hand.example] []client-1", "license.changed[1.by-hand.example] [name]", "license.appeared[www.1.example.com] []",
	}, apptest.DriftAfterSyncs(t, c, shop, trail))
	shop.Get(licenses+"/"+twin.Key).Is(t, 200)

	days := apptest.Data[[]struct{ Count, Peak int }](t, shop.Get("/api/inventory"))
	assert.Equal(t, 8, days[len(days)-1].Count)
	assert.GreaterOrEqual(t, max(days[0].Peak, days[len(days)-1].Peak), 9)
	assert.Empty(t, apptest.Data[[]struct{}](t, shop.Get("/api/inventory?from=2001-01-01&to=2001-02-01")))
	shop.Get("/api/inventory?from=yesterday").Fails(t, 422, "validation_failed")

	c.Sim.Add("replaced", c.Sim.Sites(shop.Account)...)
	c.Admin.Patch(shop.Path(), `{"provider": {"token": "replaced"}}`).Is(t, 200)
	rival := c.Statamic()
	c.Sim.Add(rival.Account, statamicsim.Site{Name: "Rival", Domains: sites[2].Domains})
	assert.Empty(t, apptest.DriftAfterSyncs(t, c, shop, trail), "a replaced token")
	apptest.Eventually(t, "both duplicates show, each with two sites", func() bool {
		found := apptest.Data[[]struct {
			Domain   string
			Licenses []struct{}
		}](t, c.Admin.Get("/api/admin/duplicates"))
		return fmt.Sprint(found) == "[{1.example.com [{} {}]} {2.by-hand.example [{} {}]}]"
	})
}

func TestASiteThatSlipsBetweenPagesHasNotVanished(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Statamic()
	c.Sim.SetPageSize(2)
	sites, trail := apptest.AddSites(c, shop, 4), shop.Follow(t, events)
	first := c.AddReplica("SYNC_EVERY=40ms")
	apptest.DriftAfterSyncs(t, c, shop, trail)
	first.Stop()

	// The oldest site goes between the two pages, so the third moves up to the first.
	var requests atomic.Int64
	c.Sim.SetFaults(func(statamicsim.Request) statamicsim.Fault {
		if requests.Add(1) == 2 {
			c.Sim.Remove(shop.Account, sites[0].Key)
		}
		return statamicsim.Fault{}
	})
	c.Exec(t, `UPDATE syncs SET lease_until = now()`)
	c.AddReplica("SYNC_EVERY=40ms")
	assert.Equal(t, []string{"license.vanished[0.by-hand.example] []"}, apptest.DriftAfterSyncs(t, c, shop, trail))
}
