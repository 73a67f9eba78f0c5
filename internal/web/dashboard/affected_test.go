package dashboard_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"keyward/internal/provider/simulator"
	"keyward/internal/testkit/apptest"
)

// lineOf selects what the overview says about one consumer.
func lineOf(c apptest.Consumer) string { return `.affected li:has(a[href*="` + c.ID + `"])` }

// rowOf selects a consumer's row in the list of consumers.
func rowOf(c apptest.Consumer) string { return `tr:has(a[href*="` + c.ID + `"])` }

func TestEachAccountBehindAnOpenBreakerHasItsOwnCause(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, apptest.TouchyBreakers()...)
	v, other := signedIn(t, c), c.AddReplica(apptest.TouchyBreakers()...)
	faults, causes := map[string]simulator.Fault{}, map[string]string{}
	var shops []apptest.Consumer
	add := func(shop apptest.Consumer, f simulator.Fault, cause string) {
		shops, faults[shop.Account], causes[shop.ID] = append(shops, shop), f, cause
	}
	for range 3 {
		add(c.Statamic(), simulator.Fault{Status: 500}, "Statamic answered 500")
	}
	add(c.Statamic(), simulator.Fault{HTML: true}, "Statamic answered 403 with a web page")
	add(c.Statamic(), simulator.Fault{Status: 503}, "Statamic answered 503")
	add(c.Statamic(), simulator.Fault{Reset: true}, "The connection to statamic broke")
	add(c.Statamic(), simulator.Fault{Delay: 20 * time.Millisecond}, "Statamic took")
	c.Admin.Do(http.MethodPut, shops[6].Path()+"/provider-settings", `{"breaker": {"slow_call": "10ms"}}`).Is(t, 200)
	add(c.Keygen().Consumer, simulator.Fault{Status: 500}, "Keygen answered 500")
	healthy := c.Statamic()
	rule := func(r simulator.Request) simulator.Fault { return faults[r.Token] }
	c.Sim.SetFaults(rule)
	c.KeygenSim.SetFaults(rule)

	for _, shop := range shops {
		apptest.Eventually(t, "the breaker opens", func() bool {
			apptest.Uncached(shop.On(other)).Get("/api/licenses")
			return strings.Contains(v.get(t, "").text(lineOf(shop)), "breaker open "+causes[shop.ID])
		})
	}
	// The breakers stay open for longer than a trouble is recent.
	c.Exec(t, `UPDATE troubles SET last_at = last_at - interval '10 minutes'`)
	overview, list := v.get(t, ""), v.get(t, "/consumers")
	assert.Contains(t, overview.text(".verdict"), "Statamic is failing for 6 consumers")
	assert.Contains(t, overview.text(".verdict"), "Statamic is too slow for "+shops[6].Name)
	for _, shop := range shops {
		assert.Contains(t, overview.text(lineOf(shop)), causes[shop.ID])
		assert.Contains(t, list.text(rowOf(shop)), "breaker open")
	}
	assert.NotContains(t, overview.html, healthy.Name)
	assert.NotContains(t, list.text(rowOf(healthy)), "breaker")
	for _, path := range []string{"", "/home", "/provider"} {
		assert.Contains(t, v.get(t, "/consumers/"+shops[3].ID+path).text(".alert"), "breaker open Statamic answered 403 with a web page", path)
		assert.Empty(t, v.get(t, "/consumers/"+healthy.ID+path).text(".alert"), path)
	}
	own := signedInWith(t, c, shops[0].Token).get(t, "/consumers/"+shops[0].ID+"/home")
	assert.Contains(t, own.text(".alert"), "Statamic answered 500")
	assert.NotContains(t, own.html, shops[1].Name)
}

func TestAnUnreachableProviderNamesAllOfItsConsumers(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, apptest.TouchyBreakers()...)
	v, caller, idle := signedIn(t, c), c.Statamic(), c.Statamic()
	c.Provider.Cut()
	listAfresh(caller)
	listAfresh(c.Statamic())
	p := v.awaitText(t, "", lineOf(caller), "the last at")
	assert.Equal(t, "Statamic is not answering", p.text("h1"))
	assert.Contains(t, p.text(lineOf(idle)), "breaker open Its calls are paused")
}

func TestAnIdleReplicaKnowsThatTheProviderHasRecovered(t *testing.T) {
	t.Parallel()
	settings := apptest.TouchyBreakers("BREAKER_OPEN_FOR=1s")
	c := apptest.Start(t, settings...)
	v, shop := signedIn(t, c), c.Statamic()
	busy := apptest.Uncached(shop.On(c.AddReplica(settings...)))
	apptest.FailAll(c, simulator.Fault{Status: 500})
	apptest.Eventually(t, "the idle replica hears of it", func() bool {
		busy.Get("/api/licenses")
		return strings.Contains(v.get(t, "").text(lineOf(shop)), "breaker open")
	})
	c.Sim.SetFaults(nil)
	apptest.Eventually(t, "a call goes well", func() bool { return busy.Get("/api/licenses").Status == 200 })
	c.AwaitCount(t, 1, "troubles WHERE ended")
	c.Exec(t, `UPDATE troubles SET last_at = last_at - interval '20 seconds'`)
	assert.Contains(t, v.awaitText(t, "", "h1", "Statamic has recovered").text(".pair"), "half open")
}

func TestAHangingProviderShowsBeforeItsCallEnds(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		settings []string
		before   []simulator.Fault
		cause    string
	}{
		"the first attempt hangs": {[]string{"BREAKER_SLOW_CALL=20ms"}, nil, "hanging Statamic has not answered"},
		"a retry hangs":           {nil, []simulator.Fault{{Status: 503}}, "failing Statamic answered 503"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := apptest.Start(t, append(tc.settings, "PROVIDER_TIMEOUT=1m")...)
			v, shop := signedIn(t, c), c.Statamic()
			hang := make(chan struct{})
			defer close(hang)
			c.Sim.Script(http.MethodGet, tc.before...)
			apptest.FailAll(c, simulator.Fault{Hold: hang})
			shop.Async().Post("/api/licenses", `{"name": "Shop", "domain": "shop.example.com"}`).Is(t, 202)
			v.awaitText(t, "", lineOf(shop), tc.cause)
		})
	}
}

func TestARejectedTokenAndAFailingWebhookShowEverywhere(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, apptest.Loopback)
	v, vendor, shop := signedIn(t, c), c.Local(), c.Statamic()
	hook := c.AddWebhook(t, vendor, apptest.Listen(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) }))
	vendor.Issue(t, "example.com")
	assert.Contains(t, v.awaitText(t, "", "h1", "Webhooks of "+vendor.Name+" are failing").text(lineOf(vendor)), "500")
	assert.Contains(t, v.get(t, "/consumers").text(rowOf(vendor)), "webhook failing")
	c.Admin.Patch(hook.Path, `{"active": false}`).Is(t, 200)
	assert.Equal(t, "Everything is healthy", v.get(t, "").text("h1"))

	c.Sim.Revoke(shop.Account)
	listAfresh(shop).Is(t, 502)
	v.awaitText(t, "/consumers", rowOf(shop), "token rejected")
	assert.Contains(t, v.get(t, "/consumers/"+shop.ID).text(".alert"), "Replace the token")
}

func TestFailedRequestsAreNotHealthyEvenWithoutAKnownCause(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	v, shop := signedIn(t, c), c.Statamic()
	apptest.FailAll(c, simulator.Fault{Status: 500})
	listAfresh(shop).Is(t, 502)
	c.Admin.Delete(shop.Path()).Is(t, 204)
	v.awaitText(t, "", "h1", "Some requests have failed")
}

func TestTheDriftCardSaysWhatKeywardHasSeen(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, "SYNC_EVERY=24h")
	v := signedIn(t, c)
	apptest.FailAll(c, simulator.Fault{Status: 500})
	shop := c.Statamic()
	sites := apptest.AddSites(c, shop, 3)
	home := "/consumers/" + shop.ID + "/home"
	card := v.awaitText(t, home, "#drift", "Statamic answered 500").text("#drift")
	assert.Contains(t, card, "has not listed this account yet")
	assert.NotContains(t, card, "No changes")
	c.AwaitCount(t, 1, "troubles")
	assert.NotContains(t, v.get(t, "").text(".verdict"), "drift", "the provider's failure explains it")
	c.Exec(t, `DELETE FROM troubles`)
	assert.Contains(t, v.get(t, "").text(".verdict"), "The last check for drift failed for "+shop.Name)

	c.Sim.SetFaults(nil)
	c.Exec(t, `UPDATE syncs SET failing_since = failing_since - interval '1 minute', failed_at = failed_at - interval '1 minute'`)
	card = v.awaitText(t, home, "#drift", "No changes").text("#drift")
	assert.Regexp(t, `Watching since \d{4}.* Last checked at \d{4}`, card)
	assert.NotContains(t, card, "500")

	c.Admin.Patch(shop.Path(), `{"max_licenses": 2}`).Is(t, 200)
	assert.Contains(t, v.get(t, "").text(lineOf(shop)), "over its cap Its account has 3 licenses, and its cap is 2")
	shop.Delete("/api/licenses/"+sites[0].Key).Is(t, 204)
	assert.NotContains(t, v.get(t, "").text(".verdict"), "cap")

	keygen := c.Keygen()
	v.awaitText(t, "/consumers/"+keygen.ID+"/home", "#drift", "Watching since")
}

func TestASiteThatIsListedBeforeARulingCountsOnceAgainstTheCap(t *testing.T) {
	t.Parallel()
	c, shop := apptest.StartJournal(t, "SYNC_EVERY=24h")
	v := signedIn(t, c)
	c.AwaitCount(t, 1, "syncs WHERE listed_at IS NOT NULL")
	op := apptest.UnknownCreate(t, c, apptest.FailAfterCommit, shop.Client)
	apptest.AddReconciler(c)
	shop.Outcome(t, op, "succeeded")
	settle := "/api/admin/operations/" + op.ID + "/settle"
	c.Admin.Post(settle, `{"status": "failed", "force": true}`).Is(t, 200)
	c.Exec(t, `UPDATE syncs SET next_at = now()`)
	c.AwaitCount(t, 1, "sites")
	c.Admin.Post(settle, `{"status": "succeeded", "force": true}`).Is(t, 200)
	shop.Issue(t, "second.example.com")

	c.Admin.Patch(shop.Path(), `{"max_licenses": 1}`).Is(t, 200)
	assert.Contains(t, v.get(t, "").text(".verdict"), "Its account has 2 licenses, and its cap is 1")
}

func TestTheDriftCardSaysWhenChecksAreOff(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, "SYNC_EVERY=0")
	assert.Contains(t, signedIn(t, c).get(t, "/consumers/"+c.Statamic().ID+"/home").text("#drift"), "Checks are switched off")
}
