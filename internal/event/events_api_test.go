package event_test

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/event"
	"keyward/internal/provider/statamicsim"
	"keyward/internal/testkit/apptest"
)

const (
	licenses  = "/api/licenses"
	events    = "/api/events"
	allEvents = "/api/admin/events"
	breakers  = "/api/admin/breakers"
)

func TestEachLicenseWriteIsOneEventAndItsReplayNone(t *testing.T) {
	t.Parallel()
	apptest.OnBothProviders(t, func(t *testing.T, c *apptest.Cluster, newConsumer func() apptest.Consumer) {
		shop, other := newConsumer(), newConsumer()
		trail, others := shop.Follow(t, events), other.Follow(t, events)
		made := shop.Keyed("create").Issue(t, apptest.OrderedDomain)
		shop.Keyed("create").Issue(t, apptest.OrderedDomain)
		assert.Equal(t, []string{apptest.OrderedDomain}, apptest.OnlyEvent(t, trail, "license.created").Data.Domains)

		for _, w := range []struct {
			method, body, event string
			changed             []string
		}{
			{"PATCH", `{"name": "Renamed", "domain": "moved.example.com"}`, "license.updated", []string{"domains", "name"}},
			{"DELETE", "", "license.deleted", nil},
		} {
			answer := shop.Keyed(w.method).Do(w.method, licenses+"/"+made.Key, w.body)
			require.True(t, apptest.Replayed(shop.Keyed(w.method).Do(w.method, licenses+"/"+made.Key, w.body)))
			e := apptest.OnlyEvent(t, trail, w.event)
			assert.Equal(t, made.ID, e.SubjectID)
			assert.Equal(t, w.changed, e.Data.Changed)
			assert.Equal(t, apptest.Actor{Type: "token", ConsumerID: shop.ID, TokenID: apptest.Me(t, shop.Client).TokenID, RequestID: answer.RequestID()}, e.Actor)
		}

		shop.Delete(made.Path()).Is(t, 204)
		shop.Post(licenses, `{"name": ""}`).Is(t, 422)
		assert.Empty(t, trail.News(t), "nothing changed")
		assert.Empty(t, others.News(t))
		assert.Zero(t, c.Count(t, `events e WHERE strpos(e::text, $1) > 0`, made.Key))
	})
}

func TestTheLifecycleIsInTheTrail(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Local()
	made := shop.Create(t, `{"name": "Seated", "max_activations": 1}`)
	trail, laptop := shop.Follow(t, events), c.Software(shop, made.Key).As("laptop")

	for _, step := range []struct {
		do           func() apptest.Answer
		event, actor string
	}{
		{laptop.Activate, "license.activated", "licensee"},
		{laptop.Deactivate, "license.deactivated", "licensee"},
		{func() apptest.Answer { return shop.Post(made.Path()+"/suspend", "") }, "license.suspended", "token"},
		{func() apptest.Answer { return shop.Post(made.Path()+"/reinstate", "") }, "license.reinstated", "token"},
	} {
		step.do()
		step.do() // changes nothing
		assert.Equal(t, step.actor, apptest.OnlyEvent(t, trail, step.event).Actor.Type)
	}
	rotated := apptest.Data[apptest.License](t, shop.Post(made.Path()+"/rotate", ""))
	apptest.OnlyEvent(t, trail, "license.rotated")
	assert.Zero(t, c.Count(t, `events e WHERE strpos(e::text, $1) + strpos(e::text, $2) > 0`, made.Key, rotated.Key))
}

func TestAnEventSaysWhichTermsChangedAndWhichSeatWasTaken(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Local()
	made := shop.Create(t, `{"name": "Seated"}`)
	trail := shop.Follow(t, events)

	shop.Patch(made.Path(), `{"reference": "order-1", "max_activations": 1, "expires_at": null, "metadata": {}, "entitlements": {}}`).Is(t, 200)
	assert.Equal(t, apptest.Details{Name: "Seated", Reference: "order-1", Changed: []string{"max_activations", "reference"}},
		apptest.OnlyEvent(t, trail, "license.updated").Data)

	seat := apptest.Data[apptest.Activation](t, c.Software(shop, made.Key).As("laptop").Activate())
	assert.Equal(t, apptest.Details{Name: "Seated", ActivationID: seat.ID, Fingerprint: "laptop", Reference: "order-1"}, apptest.OnlyEvent(t, trail, "license.activated").Data)
}

func TestAnAdminsChangesAreInTheTrail(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	trail, shop := c.Admin.Follow(t, allEvents), c.Local()
	token, _ := c.AddToken(t, shop, "{}")
	c.Admin.Delete(shop.Path()+"/tokens/"+token.ID).Is(t, 204)
	for range 2 {
		c.Admin.Patch(shop.Path(), `{"abilities": ["licenses:read"]}`).Is(t, 200)
	}
	c.Admin.Post(breakers+"/statamic/hold", "").Is(t, 200)
	c.Admin.Post(breakers+"/statamic/reset", "").Is(t, 200)
	c.Admin.Delete(shop.Path()).Is(t, 204)

	news := trail.News(t)
	assert.Equal(t, []string{
		"consumer.created", "token.created", "token.created", "token.revoked", "consumer.updated",
		"breaker.held", "breaker.reset", "consumer.deleted",
	}, apptest.EventTypes(news))
	for _, e := range news {
		assert.Equal(t, c.Admin.ID, e.Actor.ConsumerID, e.Type)
	}
}

func TestABreakerThatOpensJustBeforeShutdownIsInTheTrail(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, apptest.TouchyBreakers()...)
	shop, leaving := c.Statamic(), c.AddReplica()
	trail := c.Admin.Follow(t, allEvents)
	apptest.FailAll(c, statamicsim.Fault{Reset: true})
	for range 2 {
		shop.On(leaving).Get(licenses).Is(t, 504)
	}
	leaving.Stop()
	assert.Equal(t, "system", apptest.OnlyEvent(t, trail, "breaker.opened").Actor.Type)
}

func TestTheReconcilersOutcomesAreEvents(t *testing.T) {
	t.Parallel()
	for eventType, tc := range map[string]struct {
		fault  statamicsim.Fault
		status string
	}{
		"license.created":        {apptest.FailAfterCommit, "succeeded"},
		"operation.failed":       {apptest.FailBeforeCommit, "failed"},
		"operation.needs_review": {apptest.FailBeforeCommit, "needs_review"},
	} {
		t.Run(eventType, func(t *testing.T) {
			t.Parallel()
			c, shop := apptest.StartJournal(t)
			trail := shop.Follow(t, events)
			op := apptest.UnknownCreate(t, c, tc.fault, shop.Client)
			require.Empty(t, trail.News(t), "the outcome is not known yet")

			if tc.status == "needs_review" {
				c.Sim.Revoke(shop.Account)
			}
			apptest.EndSettleWindows(t, c)
			apptest.AddReconciler(c)
			apptest.AddReconciler(c)
			shop.Outcome(t, op, tc.status)
			assert.Equal(t, apptest.Me(t, shop.Client).TokenID, apptest.OnlyEvent(t, trail, eventType).Actor.TokenID)
		})
	}
}

func TestAChangeWhoseEventCannotBeStoredIsUndone(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Local()
	c.Exec(t, `ALTER TABLE events ADD CHECK (false) NOT VALID`)
	shop.Post(licenses, apptest.Order).Is(t, 500)
	c.Admin.Patch(shop.Path(), `{"active": false}`).Is(t, 500)
	assert.Empty(t, shop.Licenses(t))
}

func TestPollingFindsAnEventThatCommitsLate(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Local()
	trail := shop.Follow(t, events)
	slow, err := c.DB.Begin(t.Context())
	require.NoError(t, err)
	defer slow.Rollback(t.Context()) //nolint:errcheck // for a test that stops early
	require.NoError(t, event.Record(t.Context(), slow, event.Event{Type: event.LicenseDeleted, ConsumerID: shop.ID, SubjectID: "lic_slow"}))

	shop.Issue(t, apptest.OrderedDomain)
	apptest.OnlyEvent(t, trail, "license.created")
	require.NoError(t, slow.Commit(t.Context()))
	apptest.OnlyEvent(t, trail, "license.deleted")
}

func TestPollingAmidWritersSeesEachEventOnce(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop, replicas := c.Local(), []*apptest.Replica{c.Replica, c.AddReplica()}
	trails := []*apptest.Trail{shop.Follow(t, events), shop.On(replicas[1]).Follow(t, events)}
	const writers, each = 8, 10
	var writing sync.WaitGroup
	var finished atomic.Int64
	defer writing.Wait()
	for w := range writers {
		writing.Go(func() {
			defer finished.Add(1)
			for i := range each {
				assert.Equal(t, 201, shop.On(replicas[w%2]).Post(licenses, fmt.Sprintf(`{"name": "%d-%d"}`, w, i)).Status)
			}
		})
	}

	var seen [2][]string
	for last := false; !last; {
		last = finished.Load() == writers // so this round comes after every write
		for i, trail := range trails {
			for _, e := range trail.News(t) {
				seen[i] = append(seen[i], e.SubjectID)
			}
		}
	}
	assert.Equal(t, seen[0], seen[1], "every replica tells the same order")
	assert.Equal(t, writers*each, c.Count(t, `licenses WHERE id = ANY($1)`, seen[0]))
	assert.Len(t, seen[0], writers*each)
}
