package remote_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"keyward/internal/provider/statamicsim"
	"keyward/internal/testkit/apptest"
)

// awaitSetback returns once the one queued create has been tried in vain.
func awaitSetback(t *testing.T, c *apptest.Cluster) {
	t.Helper()
	c.AwaitCount(t, 1, `operations WHERE state = 'queued' AND error IS NOT NULL`)
}

func TestACreateAcceptedDuringAnOutageIsMadeAfterIt(t *testing.T) {
	t.Parallel()
	c, shop := apptest.StartJournal(t)
	keyed := shop.Keyed("order-1").With("Prefer", "wait=5, Respond-Async")
	c.Provider.Cut()

	accepted := keyed.Post(licenses, apptest.Order).Is(t, 202)
	op := apptest.Data[apptest.Operation](t, accepted)
	assert.Equal(t, op.Path(), accepted.Header.Get("Location"))
	assert.Equal(t, "respond-async", accepted.Header.Get("Preference-Applied"))
	awaitSetback(t, c)
	assert.Equal(t, op, onlyOperation(t, shop.Client), "an outage is no error yet")
	waitsFor(t, op, shop.Async().Post(licenses, `{"name": "Other", "domain": "https://SHOP.example.com/"}`))

	c.Provider.Restore()
	apptest.AddReconciler(c)
	op = shop.Outcome(t, op, "succeeded")
	apptest.AssertReplays(t, accepted, keyed.Post(licenses, apptest.Order))
	boughtOnce(t, c, shop, op.License.ID, 1)
}

func TestALocalCreateIgnoresThePreference(t *testing.T) {
	t.Parallel()
	answer := apptest.Start(t).Local().Async().Post(licenses, apptest.Order).Is(t, 201)
	assert.Empty(t, answer.Header.Get("Preference-Applied"))
}

func TestA202ReplaysThoughItsCreateFailed(t *testing.T) {
	t.Parallel()
	c, shop := apptest.StartJournal(t)
	made, keyed := shop.Issue(t, apptest.OrderedDomain), shop.Keyed("order-1")
	accepted := keyed.Async().Post(licenses, apptest.Order).Is(t, 202)

	failure := shop.Outcome(t, apptest.Data[apptest.Operation](t, accepted), "failed").Error
	assert.Equal(t, "domain_taken", failure.Code)
	assert.Equal(t, made.ID, failure.LicenseID)
	apptest.AssertReplays(t, accepted, keyed.Post(licenses, apptest.Order))
	boughtOnce(t, c, shop, made.ID, 1)
}

func TestOnlyAWaitingCreateCanBeCanceled(t *testing.T) {
	t.Parallel()
	c, shop := apptest.StartJournal(t)
	made := shop.Outcome(t, apptest.Enqueue(t, shop.Client, "made.example.com"), "succeeded")
	shop.Post(made.Path()+"/cancel", "").Fails(t, 409, "not_cancelable")

	apptest.FailAll(c, statamicsim.Fault{Status: 500})
	waiting := apptest.Enqueue(t, shop.Client, apptest.OrderedDomain)
	awaitSetback(t, c)
	assert.Equal(t, "canceled", apptest.Data[apptest.Operation](t, shop.Post(waiting.Path()+"/cancel", "").Is(t, 200)).Status)
}

func TestALockedOutConsumersQueuedWriteWaits(t *testing.T) {
	t.Parallel()
	c, shop := apptest.StartJournal(t)
	apptest.AddReconciler(c)
	c.Admin.Post(shop.Path()+"/breaker/hold", "").Is(t, 200)
	op := apptest.Enqueue(t, shop.Client, apptest.OrderedDomain)
	c.Admin.Patch(shop.Path(), `{"active": false}`).Is(t, 200)
	c.AwaitCount(t, 1, "operations WHERE state = 'queued'")
	c.Admin.Post(shop.Path()+"/breaker/reset", "").Is(t, 200)

	other := c.Statamic()
	other.Outcome(t, apptest.Enqueue(t, other.Client, "other.example.com"), "succeeded")
	assert.Empty(t, c.Sim.Sites(shop.Account))

	c.Admin.Patch(shop.Path(), `{"active": true}`).Is(t, 200)
	shop.Outcome(t, op, "succeeded")
	assert.Len(t, c.Sim.Sites(shop.Account), 1)
}
