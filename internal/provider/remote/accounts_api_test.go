package remote_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"keyward/internal/license"
	"keyward/internal/provider/statamicsim"
	"keyward/internal/testkit/apptest"
)

func siteNumber(i int) string { return fmt.Sprintf(`{"name": "Site", "domain": "%d.example.com"}`, i) }

func TestACapHoldsWhenReplicasRaceAndRepliesAreLost(t *testing.T) {
	t.Parallel()
	c, shop := apptest.StartJournal(t)
	replicas := []*apptest.Replica{c.Replica, c.AddReplica()}
	byHand := apptest.AddSites(c, shop, 2)
	c.Admin.Patch(shop.Path(), `{"max_licenses": 8}`).Is(t, 200)
	c.Admin.Patch(c.Local().Path(), `{"max_licenses": 8}`).Fails(t, 422, "validation_failed")
	c.Sim.Script("POST", apptest.FailBeforeCommit)
	assert.NotEmpty(t, shop.Post(licenses, apptest.Order).Fails(t, 502, "provider_error").OperationID, "which may yet buy its site")

	var answers []<-chan apptest.Answer
	for i := range 24 {
		answers = append(answers, shop.On(replicas[i%2]).Go("POST", licenses, siteNumber(i)))
	}
	for _, pending := range answers {
		if answer := apptest.Await(t, pending); answer.Status != 201 {
			answer.Fails(t, 409, "quota_exceeded")
		}
	}
	assert.Len(t, c.Sim.Sites(shop.Account), 7)
	queued := apptest.Data[apptest.Operation](t, shop.Async().Post(licenses, siteNumber(30)))
	assert.Equal(t, "quota_exceeded", shop.Outcome(t, queued, "failed").Error.Code)
	assert.Equal(t, 1, c.Count(t, "events WHERE type = 'consumer.cap_reached'"))

	shop.Delete(licenses+"/"+byHand[0].Key).Is(t, 204)
	shop.Post(licenses, siteNumber(31)).Is(t, 201)
	shop.Post(licenses, siteNumber(32)).Fails(t, 409, "quota_exceeded")
	assert.Equal(t, 2, c.Count(t, "events WHERE type = 'consumer.cap_reached'"))
}

func TestWritesTakeFewLists(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, "RECONCILE_EVERY=50ms")
	shop := c.Statamic()
	sites := apptest.AddSites(c, shop, 500)
	shop.Patch(licenses+"/"+sites[100].Key, `{"name": "Renamed"}`).Is(t, 200)
	shop.Delete(licenses+"/"+sites[101].Key).Is(t, 204)
	assert.Zero(t, c.Sim.Calls("GET"), "by key")
	trail := shop.Follow(t, events)
	shop.Delete(licenses+"/"+sites[101].Key).Is(t, 204)
	assert.Empty(t, trail.News(t), "it was gone already")
	for _, site := range sites[:30] {
		shop.Delete(licenses+"/"+license.DeriveID(site.Key)).Is(t, 204)
	}
	assert.Equal(t, 1, c.Sim.Calls("GET"), "by id")

	c.Admin.Post(shop.Path()+"/breaker/hold", "").Is(t, 200)
	for i := range 60 {
		shop.Async().Post(licenses, siteNumber(i)).Is(t, 202)
	}
	c.Admin.Post(shop.Path()+"/breaker/reset", "").Is(t, 200)
	c.AwaitCount(t, 0, "operations WHERE finished_at IS NULL")
	assert.Len(t, c.Sim.Sites(shop.Account), 500-31+60)
	assert.Less(t, c.Sim.Calls("GET"), 60, "creates in flight share a list; how many are in flight depends on the machine")
}

func TestUpdatesAndDeletesWaitOutAnOutageInOrder(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, "RECONCILE_EVERY=50ms")
	shop := c.Statamic()
	kept, gone, unseen := shop.Issue(t, "kept.example.com"), shop.Issue(t, "gone.example.com"), apptest.AddSites(c, shop, 1)[0]
	patient := shop.Async()
	patient.Patch(kept.Path(), `{"name": "At once"}`).Is(t, 200)

	c.Sim.SetFaults(func(statamicsim.Request) statamicsim.Fault { return statamicsim.Fault{Status: 429} })
	first := patient.Keyed("first").Patch(kept.Path(), `{"name": "First", "reference": "early"}`).Is(t, 202)
	apptest.AssertReplays(t, first, patient.Keyed("first").Patch(kept.Path(), `{"name": "First", "reference": "early"}`))
	var ops []apptest.Operation
	for _, answer := range []apptest.Answer{
		patient.Patch(kept.Path(), `{"domains": ["new.example.com"]}`),
		patient.Patch(kept.Path(), `{"name": "Last", "domains": ["new.example.com", "test.example.com"]}`),
		patient.Delete(gone.Path()), patient.Post(licenses, `{"name": "Again", "domain": "gone.example.com", "reference": "queued"}`),
		patient.Delete(licenses + "/" + license.DeriveID(unseen.Key)), first,
	} {
		ops = append(ops, apptest.Data[apptest.Operation](t, answer.Is(t, 202)))
	}
	assert.Equal(t, []string{"delete", gone.ID}, []string{ops[2].Kind, ops[2].LicenseID})
	shop.Patch(kept.Path(), `{"name": "Out of turn"}`).Fails(t, 409, "operation_pending")
	shop.Patch(kept.Path(), `{"reference": "late"}`).Is(t, 200)

	c.Sim.SetFaults(nil)
	for _, op := range ops {
		shop.Outcome(t, op, "succeeded")
	}
	var now []string
	for _, l := range apptest.Data[[]tagged](t, shop.Get(licenses)) {
		now = append(now, fmt.Sprint(l.Name, l.Domains, l.Reference))
	}
	assert.ElementsMatch(t, []string{"Last[new.example.com test.example.com]late", "Again[gone.example.com]queued"}, now)
}

func TestAnAccountHasSettingsOfItsOwn(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, "PROVIDER_TIMEOUT=10s", "PROVIDER_MAX_WAIT=5s")
	other, shop, bystander := c.AddReplica(), c.Statamic(), c.Statamic()
	type settings struct {
		Timeout  string
		Attempts int
		Breaker  struct{ Window, Probes int }
	}
	path := shop.Path() + "/provider-settings"
	defaults := apptest.Data[settings](t, c.Admin.Get(path))
	assert.Contains(t, c.Admin.Do("PUT", path, `{"timeout": "35s", "attempts": 3}`).Fails(t, 422, "validation_failed").Detail, "115s")
	assert.Contains(t, c.Admin.Do("PUT", path, `{"timeout": "41s"}`).Fails(t, 422, "validation_failed").Detail, "40s, even with one attempt")
	for body, attempts := range map[string]int{
		`{"timeout": "1s"}`: 3, `{"timeout": "17.5s"}`: 2, `{"timeout": "20s"}`: 1, `{"timeout": "40s"}`: 1, `{"max_wait": "20s"}`: 2,
	} {
		fitted := c.Admin.Do("PUT", path, body)
		assert.Equal(t, attempts, apptest.Data[settings](t, fitted).Attempts, body)
		assert.Equal(t, attempts < 3, strings.Contains(string(fitted.Body), `"attempts_fitted":true`), body)
	}
	for body, name := range map[string]string{`{"timeout": 35}`: "timeout", `{"breaker": {"window": 0}}`: "breaker.window", `{"bulkhead": 0}`: "bulkhead"} {
		assert.Contains(t, c.Admin.Do("PUT", path, body).Fails(t, 422, "validation_failed").Errors, name)
	}
	own := apptest.Data[settings](t, c.Admin.Do("PUT", path, `{"timeout": "35s", "attempts": 1, "breaker": {"window": 2, "open_for": "1h"}}`))
	assert.Equal(t, settings{"35s", 1, struct{ Window, Probes int }{2, 1}}, own)

	// A reset returns once every replica has polled.
	c.Admin.Post(shop.Path()+"/breaker/reset", "").Is(t, 200)
	c.Sim.Script("GET", statamicsim.Fault{Status: 503}, statamicsim.Fault{Status: 503})
	fresh := shop.With("Cache-Control", "no-cache")
	fresh.Get(licenses).Fails(t, 502, "provider_error")
	fresh.Get(licenses).Fails(t, 502, "provider_error")
	fresh.Get(licenses).Fails(t, 504, "provider_unavailable")
	c.Admin.Post(shop.Path()+"/breaker/reset", "").Is(t, 200)
	fresh.Get(licenses).Is(t, 200)

	c.Admin.Post(shop.Path()+"/breaker/hold", "").Is(t, 200)
	apptest.Eventually(t, "the other replica obeys", func() bool { return fresh.On(other).Get(licenses).Status == 504 })
	bystander.On(other).Get(licenses).Is(t, 200)
	c.Admin.Patch(shop.Path(), `{"provider": {"token": "replaced"}}`).Is(t, 200)
	assert.Equal(t, own, apptest.Data[settings](t, c.Admin.Get(path)))
	assert.Equal(t, defaults, apptest.Data[settings](t, c.Admin.Do("PUT", path, "{}")))
	c.Admin.Get(c.Local().Path()+"/provider-settings").Fails(t, 422, "unsupported_by_provider")
}

func TestACheckSaysWhetherTheProviderTokenWorks(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Statamic()
	apptest.AddSites(c, shop, 3)
	assert.JSONEq(t, `{"data": {"ok": true, "sites": 3}}`, string(c.Admin.Post(shop.Path()+"/check", "").Body))
	c.Sim.Revoke(shop.Account)
	assert.JSONEq(t, `{"data": {"ok": false, "sites": 0}}`, string(c.Admin.Post(shop.Path()+"/check", "").Body))
	c.Provider.Cut()
	c.Admin.Post(shop.Path()+"/check", "").Fails(t, 504, "provider_unavailable")
}

func TestAQueuedCreateFollowsTheWritesThatMakeRoomForIt(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, "RECONCILE_EVERY=50ms")
	shop := c.Statamic()
	moved, gone := shop.Issue(t, "moved.example.com"), shop.Issue(t, "gone.example.com")
	c.Admin.Patch(shop.Path(), `{"max_licenses": 3}`).Is(t, 200)
	c.Sim.Script("POST", statamicsim.Fault{Status: 422})
	shop.Post(licenses, siteNumber(0)).Is(t, 422)
	assert.Zero(t, c.Count(t, "events WHERE type = 'consumer.cap_reached'"), "the last place is still free")

	c.Admin.Post(shop.Path()+"/breaker/hold", "").Is(t, 200)
	patient := shop.Async()
	answers := []apptest.Answer{
		patient.Patch(moved.Path(), `{"domains": ["new.example.com"]}`), patient.Post(licenses, `{"name": "Heir", "domain": "moved.example.com"}`),
		patient.Patch(gone.Path(), `{"domains": ["gone.example.com", "test.example.com"]}`), patient.Delete(gone.Path()),
		patient.Post(licenses, siteNumber(1)),
	}
	patient.Post(licenses, `{"name": "Again", "domain": "gone.example.com"}`).Fails(t, 409, "operation_pending")
	c.Admin.Post(shop.Path()+"/breaker/reset", "").Is(t, 200)
	for _, answer := range answers {
		shop.Outcome(t, apptest.Data[apptest.Operation](t, answer.Is(t, 202)), "succeeded")
	}
	assert.Len(t, c.Sim.Sites(shop.Account), 3)
}
