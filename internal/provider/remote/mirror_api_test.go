package remote_test

import (
	"fmt"
	"net/url"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/provider/keygensim"
	"keyward/internal/provider/simulator"
	"keyward/internal/testkit/apptest"
)

func namesOf(t *testing.T, list apptest.Answer) (names []string) {
	t.Helper()
	for _, l := range apptest.Data[[]apptest.License](t, list) {
		names = append(names, l.Name)
	}
	return names
}

func TestAWriteShowsInAMirrorOnEveryReplicaWithoutAFetch(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Keygen()
	reader := shop.On(c.AddReplica())
	byHand := shop.AddLicenses(150)
	before := reader.Get(licenses).Is(t, 200)
	require.Equal(t, 150, before.Meta(t).Total)

	made := shop.Issue(t, "Made")
	shop.Patch(licenses+"/"+byHand[0].Key, `{"name": "Renamed", "reference": "client-1"}`).Is(t, 200)
	shop.Delete(licenses+"/"+byHand[1].Key).Is(t, 204)
	shop.Delete(licenses+"/"+byHand[2].Key).Is(t, 204)

	calls := c.KeygenSim.Calls("")
	for _, client := range []apptest.Client{reader, shop.Client} {
		first := client.With("If-None-Match", before.Header.Get("ETag")).Get(licenses+"?per_page=100").Is(t, 200)
		assert.Equal(t, 149, first.Meta(t).Total)
		assert.False(t, first.Meta(t).Stale)
		names := append(namesOf(t, first), namesOf(t, client.Get(licenses+"?per_page=100&cursor="+first.Meta(t).NextCursor))...)
		assert.Len(t, names, 149)
		assert.Subset(t, names, []string{"Made", "Renamed"})
		assert.NotContains(t, names, "By hand 0")
		assert.NotContains(t, names, "By hand 1")
		assert.Equal(t, []string{"Renamed"}, namesOf(t, client.Get(licenses+"?has_reference=true")))

		client.Get(made.Path()).Is(t, 200)
		assert.Equal(t, "client-1", apptest.Data[tagged](t, client.Get(licenses+"/"+byHand[0].Key)).Reference)
		client.Get(licenses+"/"+byHand[9].Key).Is(t, 200)
	}
	assert.Equal(t, calls, c.KeygenSim.Calls(""))
	assert.Equal(t, shop.Get(licenses).Header.Get("ETag"), reader.Get(licenses).Header.Get("ETag"))
	assert.Empty(t, c.Replica.Statements(func() { shop.Get(licenses); shop.Get(made.Path()) }))
	reader.Get(licenses+"/"+byHand[1].Key).Is(t, 404)
}

func TestASingleLicenseNeedsNoList(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Keygen()
	byHand := shop.AddLicenses(1000)
	l := apptest.Data[apptest.License](t, shop.Get(licenses+"/"+byHand[0].Key))
	assert.JSONEq(t, `{"data": {"ok": true, "sites": 1000}}`, string(c.Admin.Post(shop.Path()+"/check", "").Body))
	gone := shop.Issue(t, "Gone")
	shop.Delete(gone.Path()).Is(t, 204)
	calls := c.KeygenSim.Calls("GET")
	assert.Less(t, calls, 10, "the list has ten pages")
	assert.Contains(t, shop.Get(l.Path()).Is(t, 200).Header.Get("Cache-Status"), "hit", "though another license was written")
	assert.Equal(t, calls, c.KeygenSim.Calls("GET"))

	removed := apptest.Data[apptest.License](t, shop.Get(licenses+"/"+byHand[1].Key))
	shop.Sim.Remove(byHand[1].ID)
	apptest.Uncached(shop.Client).Get(removed.Path()).Is(t, 404)
	shop.Get(removed.Path()).Is(t, 404)

	late := shop.On(c.AddReplica("CACHE_TTL=1ms", "PROVIDER_ATTEMPTS=1"))
	late.Get(l.Path()).Is(t, 200)
	shop.Patch(l.Path(), `{"name": "Renamed"}`).Is(t, 200)
	c.KeygenSim.SetFaults(func(simulator.Request) simulator.Fault { return simulator.Fault{Status: 500} })
	apptest.Eventually(t, "the copy is stale", func() bool { return late.Get(l.Path()).Is(t, 200).Meta(t).Stale })
	assert.Equal(t, "Renamed", apptest.Data[apptest.License](t, late.Get(l.Path())).Name)
	late.Get(gone.Path()).Is(t, 404)
	assert.GreaterOrEqual(t, late.Get(licenses+"/"+byHand[2].Key).Status, 502, "no copy is held")
}

func TestAMirrorIsFilteredByTerms(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Keygen()
	other := shop.Sim.AddPolicy(keygensim.Policy{Name: "Forever"})
	now := time.Now()
	byHand := shop.Sim.Add(
		keygensim.License{Name: "Later", Policy: shop.Policy.ID, Expiry: now.AddDate(2, 0, 0)},
		keygensim.License{Name: "Over", Policy: shop.Policy.ID, Expiry: now.AddDate(-1, 0, 0)},
		keygensim.License{Name: "Off", Policy: other.ID, Suspended: true},
	)
	shop.Licenses(t)
	shop.Issue(t, "Made")
	at := func(years int) string { return url.QueryEscape(now.AddDate(years, 0, 0).Format(time.RFC3339)) }
	for query, want := range map[string][]string{
		"status=active&expires_after=" + at(-5): {"Made", "Later"},
		"status=expired":                        {"Over"},
		"status=suspended":                      {"Off"},
		"plan=" + other.ID:                      {"Off"},
		"expires_before=" + at(5):               {"Over", "Made", "Later"},
	} {
		assert.Equal(t, want, namesOf(t, shop.Get(licenses+"?"+query)), query)
	}
	byExpiry := licenses + "?per_page=2&expires_before=" + at(5)
	assert.Equal(t, []string{"Later"}, namesOf(t, shop.Get(byExpiry+"&cursor="+shop.Get(byExpiry).Meta(t).NextCursor)))

	assert.Len(t, apptest.Data[[]struct{}](t, shop.Get("/api/plans")), 2)
	calls := c.KeygenSim.Calls("")
	shop.Get("/api/plans/"+other.ID).Is(t, 200)
	assert.Len(t, apptest.Data[[]struct{}](t, shop.Get("/api/plans?per_page=1&cursor="+shop.Get("/api/plans?per_page=1").Meta(t).NextCursor)), 1)
	assert.Equal(t, calls, c.KeygenSim.Calls(""))
	shop.Get("/api/plans/"+shop.Sim.AddPolicy(keygensim.Policy{Name: "New"}).ID).Is(t, 200)
	shop.Get("/api/plans/absent").Fails(t, 404, "not_found")

	shop.Sim.AddMachines(keygensim.Machine{License: byHand[0].ID, Fingerprint: "laptop"})
	seats := apptest.Data[[]struct{ Fingerprint string }](t, shop.Get(licenses+"/"+byHand[0].Key+"/activations"))
	assert.Equal(t, "[{laptop}]", fmt.Sprint(seats))
}

func TestChangedTermsAreDriftUnlessKeywardChangedThem(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, "RECONCILE_EVERY=50ms")
	shop := c.Keygen()
	other := shop.Sim.AddPolicy(keygensim.Policy{Name: "Other", Floating: true, Limits: shop.Policy.Limits})
	byHand, trail := shop.AddLicenses(105), shop.Follow(t, events)
	c.AddReplica("SYNC_EVERY=40ms")
	assert.Empty(t, apptest.DriftAfterSyncs(t, c, shop.Consumer, trail), "the baseline")

	c.KeygenSim.Script("POST", simulator.Fault{AfterCommit: true, Reset: true})
	made := shop.Issue(t, "Made")
	shop.Patch(made.Path(), `{"name": "Ours", "max_activations": 7, "expires_at": "2090-01-01T00:00:00Z"}`).Is(t, 200)
	shop.Post(made.Path()+"/renew", "").Is(t, 200)
	shop.Post(made.Path()+"/suspend", "").Is(t, 200)
	shop.Delete(licenses+"/"+byHand[9].Key).Is(t, 204)
	var requests atomic.Int64
	c.KeygenSim.SetFaults(func(simulator.Request) simulator.Fault {
		if n := requests.Add(1); n == 2 || n == 5 { // one of which is a second page
			return simulator.Fault{Status: 500}
		}
		return simulator.Fault{}
	})
	assert.Empty(t, apptest.DriftAfterSyncs(t, c, shop.Consumer, trail), "own writes and lists that ended early")

	shop.Get(licenses+"/"+byHand[0].Key).Is(t, 200)
	byHand[0].Suspended = true
	byHand[1].Expiry = time.Now().AddDate(5, 0, 0)
	byHand[2].MaxMachines = 9
	byHand[3].Policy = other.ID
	shop.Sim.Add(byHand[:4]...)
	shop.Sim.Remove(byHand[4].ID)
	assert.ElementsMatch(t, []string{
		"license.changed[] [suspended]", "license.changed[] [expires_at]", "license.changed[] [max_activations]",
		"license.changed[] [plan]", "license.vanished[] []",
	}, apptest.DriftAfterSyncs(t, c, shop.Consumer, trail))
	assert.Equal(t, "suspended", apptest.Data[struct{ Status string }](t, shop.Get(licenses+"/"+byHand[0].Key)).Status)
}

func TestACapByCountIsExactWhenReplicasRace(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Keygen()
	replicas := []*apptest.Replica{c.Replica, c.AddReplica()}
	byHand := shop.AddLicenses(2)
	c.Admin.Patch(shop.Path(), `{"max_licenses": 8}`).Is(t, 200)

	// A count sees this license while its create is still under way.
	arrived, release := make(chan struct{}, 1), make(chan struct{})
	c.KeygenSim.Script("POST", simulator.Fault{AfterCommit: true, Arrived: arrived, Hold: release})
	answers := []<-chan apptest.Answer{shop.Go("POST", licenses, shop.Order("Slow"))}
	apptest.Await(t, arrived)
	for i := range 16 {
		answers = append(answers, shop.On(replicas[i%2]).Go("POST", licenses, shop.Order("Racing")))
	}
	c.AwaitCount(t, 1, `consumers WHERE id = $1 AND (SELECT count(*) FROM operations WHERE state = 'succeeded') >= 3`, shop.ID)
	close(release)
	for _, pending := range answers {
		if answer := apptest.Await(t, pending); answer.Status != 201 {
			answer.Fails(t, 409, "quota_exceeded")
		}
	}
	assert.Len(t, shop.Sim.Licenses(), 8)
	assert.Equal(t, 1, c.Count(t, "events WHERE type = 'consumer.cap_reached'"))

	shop.Delete(licenses+"/"+byHand[0].Key).Is(t, 204)
	shop.Issue(t, "Last")
	shop.Post(licenses, shop.Order("Too many")).Fails(t, 409, "quota_exceeded")
}

func TestAKeyStillNamesItsLicenseDuringAnOutage(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, "RECONCILE_EVERY=50ms")
	shop := c.Keygen()
	listed := shop.AddLicenses(1)[0]
	shop.Licenses(t)
	made := shop.Issue(t, "Made since the list")
	other := shop.On(c.AddReplica("RECONCILE_EVERY=50ms"))

	c.Admin.Post(breakers+"/keygen/hold", "").Is(t, 200)
	assert.Equal(t, made.ID, apptest.Data[apptest.License](t, other.Get(licenses+"/"+made.Key).Is(t, 200)).ID)
	other.Async().Delete(licenses+"/A-KEY-NEVER-SEEN").Fails(t, 504, "provider_unavailable")
	queued := []apptest.Answer{
		other.Async().Delete(licenses+"/"+listed.Key).Is(t, 202),
		other.Async().Post(licenses+"/"+made.Key+"/suspend", "").Is(t, 202),
	}
	c.Admin.Post(breakers+"/keygen/reset", "").Is(t, 200)

	for _, answer := range queued {
		shop.Outcome(t, apptest.Data[apptest.Operation](t, answer), "succeeded")
	}
	require.Len(t, shop.Sim.Licenses(), 1)
	assert.True(t, shop.Sim.Licenses()[0].Suspended)
}
