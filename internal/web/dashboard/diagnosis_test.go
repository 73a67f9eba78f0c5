package dashboard_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/provider/statamicsim"
	"keyward/internal/testkit/apptest"
)

// awaitText returns the page once a part of it has the text.
func (v visitor) awaitText(t *testing.T, path, selector, text string) (p page) {
	t.Helper()
	apptest.Eventually(t, path+" says: "+text, func() bool {
		p = v.get(t, path)
		return strings.Contains(p.text(selector), text)
	})
	return p
}

func listAfresh(shop apptest.Consumer) apptest.Answer {
	return shop.With("Cache-Control", "no-cache").Get("/api/licenses")
}

func answerWith(c *apptest.Cluster, f statamicsim.Fault) {
	c.Sim.SetFaults(func(statamicsim.Request) statamicsim.Fault { return f })
}

func TestStatamicIsNotBlamedForOthers(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		cause    func(*testing.T, *apptest.Cluster, apptest.Consumer)
		headline string
		// counted is a condition on traffic that holds once the request has been counted.
		counted string
	}{
		"a bad token": {func(t *testing.T, c *apptest.Cluster, shop apptest.Consumer) {
			c.Sim.Revoke(shop.Account)
			listAfresh(shop).Fails(t, 502, "provider_auth_failed")
		}, "The provider token of * is rejected", "token_errors > 0"},
		"a hold": {func(t *testing.T, c *apptest.Cluster, shop apptest.Consumer) {
			c.Admin.Post("/api/admin/breakers/statamic/hold", "").Is(t, 200)
			listAfresh(shop).Is(t, 504)
		}, "An admin has stopped all calls to Statamic", "withheld > 0"},
		"a hold on one account": {func(t *testing.T, c *apptest.Cluster, shop apptest.Consumer) {
			c.Admin.Post(shop.Path()+"/breaker/hold", "").Is(t, 200)
			listAfresh(shop).Is(t, 504)
		}, "An admin has stopped the calls to Statamic for *", "withheld > 0"},
		"Keyward's rate limit": {func(t *testing.T, _ *apptest.Cluster, shop apptest.Consumer) {
			apptest.Eventually(t, "a call is refused", func() bool { return listAfresh(shop).Status == 503 })
		}, "refusing calls for *", "withheld > 0"},
		"Redis": {func(t *testing.T, c *apptest.Cluster, shop apptest.Consumer) {
			shop.Get("/api/licenses").Is(t, 200)
			c.Redis.Cut()
			apptest.Eventually(t, "a list is stale", func() bool { return shop.Get("/api/licenses").Meta(t).Stale })
		}, "Redis is down", "cache_stale > 0"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := apptest.Start(t, "PROVIDER_RATE=2", "PROVIDER_QUEUE_WAIT=100ms")
			v, shop := signedIn(t, c), c.Statamic()
			tc.cause(t, c, shop)
			c.AwaitCount(t, 1, "(SELECT FROM traffic WHERE "+tc.counted+" LIMIT 1) counted")

			p := v.awaitText(t, "", "h1", strings.Replace(tc.headline, "*", shop.Name, 1))
			assert.NotContains(t, strings.ToLower(p.text(".verdict, .part")), "failing")
			assert.Zero(t, c.Count(t, "traffic WHERE provider_errors > 0"))
		})
	}
}

func TestTheOverviewNamesWhoFailsOnAnyReplicaAndSaysWhenItIsOver(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, "PROVIDER_ATTEMPTS=1")
	v, one, two, other := signedIn(t, c), c.Statamic(), c.Statamic(), c.AddReplica()
	two.Client = two.On(other)
	answerWith(c, statamicsim.Fault{Status: 500})
	listAfresh(one).Is(t, 502)
	listAfresh(two).Is(t, 502)
	v.awaitText(t, "", ".verdict", one.Name)
	p := v.awaitText(t, "", ".verdict", two.Name)
	assert.Regexp(t, "Statamic (is|was) failing for", p.text("h1"))
	assert.NotContains(t, p.html, "not affected")

	c.Sim.SetFaults(nil)
	listAfresh(one).Is(t, 200)
	listAfresh(two).Is(t, 200)
	c.AwaitCount(t, 2, "troubles WHERE ended")
	c.Exec(t, `UPDATE troubles SET last_at = last_at - interval '20 seconds'`)
	p = v.get(t, "")
	assert.Contains(t, p.text("h1"), "Statamic has recovered")
	assert.Zero(t, p.find(".verdict.bad, .verdict.warn, .part.bad").Length())
}

func TestAReplacedTokenIsNoLongerBlamed(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	v, shop := signedIn(t, c), c.Statamic()
	c.Sim.Revoke(shop.Account)
	listAfresh(shop).Is(t, 502)
	v.awaitText(t, "", "h1", "is rejected")
	c.Admin.Patch(shop.Path(), `{"provider": {"name": "statamic", "token": "a-new-provider-token"}}`).Is(t, 200)
	v.awaitText(t, "", ".verdict.good h1", "no longer in use")
}

func TestTheOverviewOpensWithoutPostgresAndSaysWhenItIsBack(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	v, shop := signedIn(t, c), c.Local()
	shop.Get("/api/me").Is(t, 200)
	v.awaitText(t, "", "h1", "Everything is healthy")
	c.Postgres.Cut()
	assert.Contains(t, v.awaitText(t, "", "h1", "Postgres is down").text(".parts"), "Writes Unknown")
	shop.Get("/api/licenses").Is(t, 503)

	c.Postgres.Restore()
	c.AwaitCount(t, 1, "traffic WHERE postgres_errors > 0")
	c.Exec(t, `UPDATE traffic SET postgres_error_at = postgres_error_at - interval '20 seconds' WHERE postgres_errors > 0`)
	v.awaitText(t, "", ".verdict.good h1", "Postgres has recovered")
}

func TestStuckWritesAreNotHealthy(t *testing.T) {
	t.Parallel()
	t.Run("one needs review", func(t *testing.T) {
		t.Parallel()
		c := apptest.Start(t, reconcileSoon)
		needsReview(t, c)
		c.AwaitCount(t, 1, "troubles WHERE cause = 'rejected'")
		v := signedIn(t, c)
		assert.Contains(t, v.get(t, "").text("h1"), "is rejected", "Statamic failed first, but has answered since")
		c.Exec(t, `DELETE FROM troubles`)
		assert.Equal(t, "An operation needs review", v.get(t, "").text("h1"))
	})
	t.Run("queued creates fail", func(t *testing.T) {
		t.Parallel()
		c := apptest.Start(t)
		v, shop := signedIn(t, c), c.Statamic()
		queue := func(outcome string) {
			shop.Outcome(t, apptest.Data[apptest.Operation](t, shop.Async().Post("/api/licenses", `{"name": "Shop", "domain": "shop.example.com"}`)), outcome)
		}
		c.Sim.Script(http.MethodPost, statamicsim.Fault{Status: 422})
		queue("failed")
		assert.Equal(t, "Queued writes of "+shop.Name+" are failing", v.get(t, "").text("h1"))
		queue("succeeded")
		assert.Contains(t, v.get(t, "").text(".verdict.good h1"), "succeed again")
	})
}

func TestOnlyAnAdminSeesTheService(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Statamic()
	v := signedInWith(t, c, shop.Token)
	p := v.get(t, "")
	assert.Equal(t, "/admin/consumers/"+shop.ID+"/home", p.location)
	assert.NotContains(t, p.html, "Postgres")
	for _, path := range []string{"/operations", "/requests", "/events", "/consumers/" + shop.ID + "/provider"} {
		assert.Equal(t, 403, v.get(t, path).status, path)
		assert.Equal(t, 403, v.do(t, http.MethodPost, path, nil).status, path)
	}
	for _, path := range []string{"/breakers/statamic/hold", "/breakers/statamic/reset", "/operations/op_x/settle"} {
		p := v.do(t, http.MethodPost, path, nil)
		assert.Equal(t, 403, p.status, path)
		assert.NotContains(t, p.html, "Postgres")
	}
}

func TestAHoldAsksFirst(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	v := signedIn(t, c)
	asked := v.submit(t, v.get(t, ""), "/statamic/hold")
	assert.Zero(t, c.Count(t, "breakers WHERE held"))
	held := v.confirm(t, asked)
	assert.Contains(t, held.text(".notice"), "All calls to Statamic are held")
	assert.Equal(t, "Everything is healthy", v.submit(t, held, "/statamic/reset").text("h1"))
}

func TestTheOverviewCountsTruly(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	v := signedIn(t, c)
	c.Admin.Get("/api/licences").Is(t, 404)
	c.Admin.Do(http.MethodPut, "/api/me", "").Is(t, 405)
	c.AwaitCount(t, 1, "(SELECT FROM traffic WHERE route LIKE '% unmatched' HAVING sum(refused) = 2) counted")

	c.Exec(t, `INSERT INTO traffic (minute, route, requests, refused, own_errors, postgres_errors, provider_errors, cache_hits, cache_misses,
			cache_stale, duration_us, provider_us, slowest_us, buckets)
		VALUES (now(), 'GET /api/made-up', 2217, 0, 0, 0, 1, 0, 0, 0, 1, 0, 620000, array_fill(0, '{30}') || 2217 || array_fill(0, '{17}'))`)
	p := v.get(t, "?route=GET+/api/made-up")
	assert.Contains(t, p.text("figcaption"), "<0.1% of requests")
	assert.Contains(t, p.text("figcaption"), "620 ms at p99")
}

func TestAReloadThatIsLimitedReloadsAgain(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	v := signedIn(t, c)
	c.Admin.Patch(c.Admin.Path(), `{"rate_limit_per_minute": 1}`).Is(t, 200)
	apptest.Eventually(t, "the overview is refused", func() bool { return v.get(t, "").status == 429 })
	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, v.root, nil)
	require.NoError(t, err)
	resp, err := v.http.Do(req)
	require.NoError(t, err)
	defer resp.Body.Close()
	assert.Equal(t, 429, resp.StatusCode)
	assert.Equal(t, "10", resp.Header.Get("Refresh"))
}
