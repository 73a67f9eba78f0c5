package remote_test

import (
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/provider/operation"
	"keyward/internal/provider/simulator"
	"keyward/internal/testkit/apptest"
)

// No settle window ends in this test. Each create is finished by another replica without one.
func TestARepeatableCreateStoppedAtAnyStepMakesOneLicense(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, "RECONCILE_EVERY=1h")
	other := apptest.AddReconciler(c)
	atProvider := func(afterCommit bool) func() (<-chan struct{}, func()) {
		return func() (<-chan struct{}, func()) {
			arrived, hold := make(chan struct{}, 1), make(chan struct{})
			c.KeygenSim.Script("POST", simulator.Fault{AfterCommit: afterCommit, Arrived: arrived, Hold: hold})
			return arrived, sync.OnceFunc(func() { close(hold) })
		}
	}
	inKeyward := func(at apptest.Moment) func() (<-chan struct{}, func()) {
		return func() (<-chan struct{}, func()) { return c.Replica.Stall(at) }
	}
	for name, step := range map[string]struct {
		stop    func() (reached <-chan struct{}, wake func())
		outcome string
	}{
		"after its claim":              {inKeyward(apptest.Before(operation.Sent)), "failed"},
		"before its request leaves":    {inKeyward(apptest.After(operation.Sent)), "succeeded"},
		"on its way to the provider":   {atProvider(false), "succeeded"},
		"after the provider committed": {atProvider(true), "succeeded"},
		"before its outcome is stored": {inKeyward(apptest.Before(operation.Succeeded)), "succeeded"},
	} {
		t.Run(name, func(t *testing.T) {
			shop := c.Keygen()
			client := shop.Keyed("order-1")
			reached, wake := step.stop()
			defer wake()
			answer := client.Go("POST", licenses, shop.Order("Ada"))
			apptest.Await(t, reached)
			retry := client.On(other)
			op := onlyOperation(t, retry)
			waitsFor(t, op, retry.Post(licenses, shop.Order("Ada")))

			endLeases(t, c)
			retry.Outcome(t, op, step.outcome)
			made := retry.Create(t, shop.Order("Ada"))

			wake()
			require.NoError(t, apptest.Await(t, answer).Err)
			require.Len(t, shop.Sim.Licenses(), 1)
			assert.Equal(t, made.Key, shop.Sim.Licenses()[0].Key)
		})
	}
}

func TestLifecycleWritesAtAnOutsideProvider(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, "RECONCILE_EVERY=1h", "PROVIDER_ATTEMPTS=1")
	other := apptest.AddReconciler(c)
	issue := func(t *testing.T) (apptest.KeygenConsumer, apptest.License) {
		t.Helper()
		shop := c.Keygen()
		return shop, shop.Create(t, `{"name": "Ada", "plan": "`+shop.Policy.ID+`", "expires_at": "2090-01-01T00:00:00Z", "reference": "order-1"}`)
	}
	expiresIn := func(t *testing.T, shop apptest.KeygenConsumer, year int) {
		t.Helper()
		assert.Equal(t, time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC), shop.Sim.Licenses()[0].Expiry.UTC())
	}

	t.Run("a renewal whose reply is lost adds the plan's period once", func(t *testing.T) {
		shop, l := issue(t)
		trail := shop.Follow(t, events)
		c.KeygenSim.Script("PATCH", simulator.Fault{Reset: true}, simulator.Fault{AfterCommit: true, Reset: true})
		renewal := shop.Keyed("payment-1")
		renewal.Post(l.Path()+"/renew", `{}`)
		apptest.Eventually(t, "the retry is answered", func() bool { return renewal.Post(l.Path()+"/renew", `{}`).Status == 200 })
		expiresIn(t, shop, 2091)
		assert.Equal(t, "order-1", apptest.OnlyEvent(t, trail, "license.renewed").Data.Reference)
	})
	t.Run("renewals at once on two replicas all count or are refused", func(t *testing.T) {
		shop, l := issue(t)
		year := 2090
		for _, pending := range []<-chan apptest.Answer{
			shop.Go("POST", l.Path()+"/renew", `{"by": "P1Y"}`), shop.On(other).Go("POST", licenses+"/"+l.Key+"/renew", `{"by": "P1Y"}`),
		} {
			if answer := apptest.Await(t, pending); answer.Status == 200 {
				year++
			} else {
				answer.Fails(t, 409, "operation_pending")
			}
		}
		expiresIn(t, shop, year)
	})
	t.Run("a suspension and a renewal wait out an outage in the queue", func(t *testing.T) {
		shop, l := issue(t)
		trail := shop.Follow(t, events)
		c.Admin.Post(breakers+"/keygen/hold", "").Is(t, 200)
		shop.Async().Post(l.Path()+"/suspend", `{"reason": "chargeback"}`).Is(t, 202)
		last := apptest.Data[apptest.Operation](t, shop.Async().Post(l.Path()+"/renew", `{"by": "P1Y"}`).Is(t, 202))
		c.Admin.Post(breakers+"/keygen/reset", "").Is(t, 200)
		shop.Outcome(t, last, "succeeded")
		expiresIn(t, shop, 2091)
		assert.True(t, shop.Sim.Licenses()[0].Suspended)
		assert.Equal(t, []string{"license.suspended", "license.renewed"}, apptest.EventTypes(trail.News(t)))
	})
	t.Run("If-Match covers the provider's fields and the tags", func(t *testing.T) {
		shop, l := issue(t)
		asRead := func() apptest.Client { return shop.With("If-Match", shop.Get(l.Path()).Header.Get("ETag")) }
		for _, change := range []string{`{"reference": "order-2"}`, `{"max_activations": 9}`} {
			outdated := asRead()
			asRead().Do("PATCH", l.Path(), change).Is(t, 200)
			outdated.Post(l.Path()+"/renew", `{}`).Fails(t, 412, "precondition_failed")
		}
		asRead().Post(l.Path()+"/renew", `{}`).Is(t, 200)
		expiresIn(t, shop, 2091)
	})
}
