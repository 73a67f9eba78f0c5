package remote_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/provider/statamicsim"
	"keyward/internal/testkit/apptest"
)

type breakerStatus struct {
	Provider string `json:"provider"`
	State    string `json:"state"`
	Accounts []struct {
		ConsumerIDs []string `json:"consumer_ids"`
	} `json:"accounts"`
}

func breakerOn(t *testing.T, c *apptest.Cluster, r *apptest.Replica) breakerStatus {
	t.Helper()
	all := apptest.Data[[]breakerStatus](t, c.Admin.On(r).Get(breakers))
	return all[slices.IndexFunc(all, func(b breakerStatus) bool { return b.Provider == "statamic" })]
}

func TestAnOpenBreakerStopsEveryReplicaUntilAReset(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, apptest.TouchyBreakers()...)
	other, shop, second := c.AddReplica(), c.Statamic(), c.Statamic()
	made := shop.Keyed("first").Issue(t, "shop.example.com")

	apptest.FailAll(c, statamicsim.Fault{Reset: true})
	apptest.Uncached(shop.Client).Get(licenses).Is(t, 504)
	apptest.Uncached(second.Client).Get(licenses).Is(t, 504)
	apptest.Eventually(t, "the other replica opens", func() bool { return breakerOn(t, c, other).State == "open" })
	c.Sim.SetFaults(nil)

	calls := c.Sim.Calls("")
	for _, r := range []*apptest.Replica{c.Replica, other} {
		assert.Equal(t, made, shop.On(r).Keyed("first").Issue(t, "shop.example.com"))
		assert.Empty(t, r.Statements(func() {
			refused := shop.On(r).Post(licenses, apptest.AnotherOrder)
			refused.Fails(t, 504, "provider_unavailable")
			assert.NotEmpty(t, refused.Header.Get("Retry-After"))
		}))
		shop.On(r).Keyed("second").Post(licenses, apptest.AnotherOrder).Fails(t, 504, "provider_unavailable")
		assert.Contains(t, apptest.Scrape(t, r), `keyward_breaker_state{provider="statamic",state="open"} 1`)
	}
	assert.Equal(t, calls, c.Sim.Calls(""))
	assert.Equal(t, 1, c.Count(t, "operations"))
	assert.Equal(t, 1, c.Count(t, "idempotency_keys"))

	c.Admin.Post(breakers+"/statamic/reset", "").Is(t, 200)
	apptest.Eventually(t, "the other replica closes", func() bool { return breakerOn(t, c, other).State == "closed" })
	shop.On(other).Keyed("second").Post(licenses, apptest.AnotherOrder).Is(t, 201)
	for line, want := range map[string]int{`"closed","to":"open","told":false`: 1, `"closed","to":"open","told":true`: 1, `"open","to":"closed"`: 2} {
		assert.Equal(t, want, strings.Count(c.Logs(), `"msg":"breaker changed","provider":"statamic","account":"","from":`+line), line)
	}
}

func TestOneAccountsFailuresOpenOnlyItsBreaker(t *testing.T) {
	t.Parallel()
	for name, f := range map[string]statamicsim.Fault{"500": {Status: 500}, "HTML": {HTML: true}, "reset": {Reset: true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := apptest.Start(t, apptest.TouchyBreakers()...)
			other, sick, well := c.AddReplica(), c.Statamic(), c.Statamic()
			c.Sim.Script("GET", f, f)
			for range 5 {
				assert.GreaterOrEqual(t, sick.Get(licenses).Status, 502)
			}
			apptest.Eventually(t, "the other replica opens", func() bool { return len(breakerOn(t, c, other).Accounts) == 1 })
			assert.Equal(t, []string{sick.ID}, breakerOn(t, c, other).Accounts[0].ConsumerIDs)
			sick.On(other).Get(licenses).Fails(t, 504, "provider_unavailable")
			assert.Equal(t, 2, c.Sim.Calls(""))
			well.Issue(t, "shop.example.com")
		})
	}
}

func TestABreakerClosesUnaided(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, apptest.TouchyBreakers("BREAKER_OPEN_FOR=200ms")...)
	shop := c.Statamic()
	c.Sim.Script("GET", statamicsim.Fault{Status: 500}, statamicsim.Fault{Status: 500}, statamicsim.Fault{Status: 500})
	apptest.Eventually(t, "a probe succeeds", func() bool { return shop.Get(licenses).Status == 200 })
	assert.Equal(t, 4, c.Sim.Calls(""))
	assert.Contains(t, c.Logs(), `"from":"half_open","to":"open"`)
	assert.Contains(t, c.Logs(), `"from":"half_open","to":"closed"`)
}

func TestAHoldOutlastsRestartsAndNeedsNoRedis(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, "RECONCILE_EVERY=100ms")
	other, shop := c.AddReplica(), c.Statamic()
	c.Redis.Cut()
	c.Admin.Post(breakers+"/local/hold", "").Fails(t, 404, "not_found")
	assert.Equal(t, "held", apptest.Data[breakerStatus](t, c.Admin.Post(breakers+"/statamic/hold", "")).State)
	apptest.Eventually(t, "the other replica holds", func() bool { return breakerOn(t, c, other).State == "held" })

	c.Replica.Stop()
	other.Stop()
	restarted := c.AddReplica()
	shop.On(restarted).Post(licenses, apptest.AnotherOrder).Fails(t, 504, "provider_unavailable")
	queued := apptest.Data[apptest.Operation](t, shop.On(restarted).Async().Post(licenses, apptest.AnotherOrder).Is(t, 202))
	assert.Zero(t, c.Sim.Calls(""))

	c.Admin.On(restarted).Post(breakers+"/statamic/reset", "").Is(t, 200)
	shop.On(restarted).Outcome(t, queued, "succeeded")
	assert.Equal(t, 1, c.Sim.Calls("POST"))
}

func TestAJSONRefusalIsNoFailure(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, apptest.TouchyBreakers()...)
	shop := c.Statamic()
	for _, status := range []int{400, 401, 403, 404, 422, 429} {
		c.Sim.Script("GET", statamicsim.Fault{Status: status})
		assert.GreaterOrEqual(t, shop.Get(licenses).Status, 400)
	}
	shop.Get(licenses).Is(t, 200)
	assert.Equal(t, 7, c.Sim.Calls(""))
	assert.NotContains(t, c.Logs(), "breaker changed")
}

func TestACallerWhoHangsUpNeitherCausesNorHidesAFailure(t *testing.T) {
	t.Parallel()
	for outcome, opened := range map[string]int{"answered": 0, "interrupted": 1} {
		t.Run(outcome, func(t *testing.T) {
			t.Parallel()
			c := apptest.Start(t, apptest.TouchyBreakers("BREAKER_FAILURES=1", "PROVIDER_TIMEOUT=2s")...)
			shop := c.Statamic()
			arrived, release := c.Hold("GET")
			ctx, hangUp := context.WithCancel(t.Context())
			defer hangUp()
			go func() { <-arrived; hangUp() }()
			require.Error(t, apptest.Uncached(shop.Client).DoUntil(ctx, "GET", licenses, "").Err)
			if opened == 0 {
				release()
			}
			apptest.AwaitMetric(t, c.Replica, `keyward_provider_attempt_duration_seconds_count{outcome="`+outcome+`",provider="statamic"} 1`)
			apptest.AwaitMetric(t, c.Replica, `keyward_request_duration_seconds_count{method="GET",route="/api/licenses"} 1`)
			assert.Len(t, breakerOn(t, c, c.Replica).Accounts, opened)
		})
	}
}
