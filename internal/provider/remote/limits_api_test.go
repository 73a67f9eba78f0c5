package remote_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"keyward/internal/testkit/apptest"
)

func TestBulkheadsBoundTheCallsAtOnce(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, apptest.TouchyBreakers("BULKHEAD_ACCOUNT=2", "BULKHEAD_PROVIDER=3", "PROVIDER_QUEUE_WAIT=10ms", "PROVIDER_TIMEOUT=20s")...)
	greedy, second, third := apptest.Uncached(c.Statamic().Client), apptest.Uncached(c.Statamic().Client), apptest.Uncached(c.Statamic().Client)
	occupy := func(client apptest.Client) (finish func()) {
		arrived, release := c.Hold("GET")
		answer := client.Go("GET", licenses, "")
		apptest.Await(t, arrived)
		return func() { release(); apptest.Await(t, answer).Is(t, 200) }
	}

	running := []func(){occupy(greedy), occupy(greedy)}
	for range 3 {
		greedy.Get(licenses).Fails(t, 503, "provider_busy")
	}
	running = append(running, occupy(second))
	third.Get(licenses).Fails(t, 503, "provider_busy")
	assert.Equal(t, 3, c.Sim.Calls(""))
	assert.Contains(t, apptest.Scrape(t, c.Replica), `keyward_provider_rejections_total{by="bulkhead",provider="statamic"} 4`)

	for _, finish := range running {
		finish()
	}
	greedy.Get(licenses).Is(t, 200)
	third.Get(licenses).Is(t, 200)
}

func TestTheProviderRateHoldsAcrossReplicas(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, apptest.TouchyBreakers("PROVIDER_RATE=2", "PROVIDER_QUEUE_WAIT=0s")...)
	replicas, shop := []*apptest.Replica{c.Replica, c.AddReplica()}, apptest.Uncached(c.Statamic().Client)
	start, served := time.Now(), 0
	for i := range 10 {
		if answer := shop.On(replicas[i%2]).Get(licenses); answer.Status == 200 {
			served++
		} else {
			answer.Fails(t, 503, "provider_busy")
		}
	}
	assert.GreaterOrEqual(t, served, 2)
	assert.LessOrEqual(t, served, 2+int(2*time.Since(start).Seconds()))
	assert.Equal(t, served, c.Sim.Calls(""))
	c.Statamic().Get(licenses).Is(t, 200)
}
