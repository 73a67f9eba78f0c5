package app_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"keyward/internal/provider/operation"
	"keyward/internal/provider/statamicsim"
	"keyward/internal/testkit/apptest"
)

func enqueue(t *testing.T, client apptest.Client, domain string) apptest.Operation {
	t.Helper()
	return apptest.Data[apptest.Operation](t, client.Async().Post(licenses, `{"name": "Shop", "domain": "`+domain+`"}`).Is(t, 202))
}

// awaitSetback returns once the one queued create has been tried in vain.
func awaitSetback(t *testing.T, c *apptest.Cluster) {
	t.Helper()
	c.AwaitCount(t, 1, `operations WHERE state = 'queued' AND error IS NOT NULL`)
}

func TestACreateAcceptedDuringAnOutageIsMadeAfterIt(t *testing.T) {
	t.Parallel()
	c, shop := startJournal(t)
	keyed := shop.Keyed("order-1").With("Prefer", "wait=5, Respond-Async")
	c.Provider.Cut()

	accepted := keyed.Post(licenses, order).Is(t, 202)
	op := apptest.Data[apptest.Operation](t, accepted)
	assert.Equal(t, op.Path(), accepted.Header.Get("Location"))
	assert.Equal(t, "respond-async", accepted.Header.Get("Preference-Applied"))
	awaitSetback(t, c)
	assert.Equal(t, op, onlyOperation(t, shop.Client), "an outage is no error yet")
	waitsFor(t, op, shop.Async().Post(licenses, order))

	c.Provider.Restore()
	addReconciler(c)
	op = shop.Outcome(t, op, "succeeded")
	assertReplays(t, accepted, keyed.Post(licenses, order))
	boughtOnce(t, c, shop, op.License.ID, 1)
}

func TestALocalCreateIgnoresThePreference(t *testing.T) {
	t.Parallel()
	answer := apptest.Start(t).Local().Async().Post(licenses, order).Is(t, 201)
	assert.Empty(t, answer.Header.Get("Preference-Applied"))
}

func TestA202ReplaysThoughItsCreateFailed(t *testing.T) {
	t.Parallel()
	c, shop := startJournal(t)
	made, keyed := shop.Issue(t, ordered), shop.Keyed("order-1")
	accepted := keyed.Async().Post(licenses, order).Is(t, 202)

	failure := shop.Outcome(t, apptest.Data[apptest.Operation](t, accepted), "failed").Error
	assert.Equal(t, "domain_taken", failure.Code)
	assert.Equal(t, made.ID, failure.LicenseID)
	assertReplays(t, accepted, keyed.Post(licenses, order))
	boughtOnce(t, c, shop, made.ID, 1)
}

func TestAQueuedCreateIsSentAgainOnlyAfterASettledAbsence(t *testing.T) {
	t.Parallel()
	c, shop := startJournal(t, "RECONCILE_EVERY=20ms")
	c.Sim.Script("POST", dropped)
	op := enqueue(t, shop.Client, ordered)
	apptest.Eventually(t, "it was looked up several times", func() bool { return c.Sim.Calls("GET") >= 5 })
	assert.Equal(t, 1, c.Sim.Calls("POST"))
	shop.Post(op.Path()+"/cancel", "").Fails(t, 409, "not_cancelable")

	endSettleWindows(t, c)
	boughtOnce(t, c, shop, shop.Outcome(t, op, "succeeded").LicenseID, 2)
}

func TestAQueuedCreateUsesTheCurrentCredential(t *testing.T) {
	t.Parallel()
	c, shop := startJournal(t)
	c.Sim.Script("GET", dropped)
	op := enqueue(t, shop.Client, ordered)
	awaitSetback(t, c)

	shop.Account = "another-account"
	setCredential(t, c, shop, shop.Account)
	addReconciler(c)
	boughtOnce(t, c, shop, shop.Outcome(t, op, "succeeded").LicenseID, 1)
}

func TestAQueuedCreateIsGivenUpAfterADay(t *testing.T) {
	t.Parallel()
	c, shop := startJournal(t)
	c.Sim.Script("GET", dropped)
	op := enqueue(t, shop.Client, ordered)
	awaitSetback(t, c)

	c.Exec(t, `UPDATE operations SET created_at = created_at - interval '25 hours'`)
	addReconciler(c)
	assert.Equal(t, "provider_unavailable", shop.Outcome(t, op, "failed").Error.Code)
	assert.Zero(t, c.Sim.Calls("POST"))
}

func TestACreateCanBeCanceledUntilItIsSent(t *testing.T) {
	t.Parallel()
	c, shop := startJournal(t)
	cancel := func(op apptest.Operation) apptest.Answer { return shop.Post(op.Path()+"/cancel", "") }

	c.Sim.Script("GET", dropped)
	waiting := enqueue(t, shop.Client, ordered)
	awaitSetback(t, c)
	for range 2 {
		assert.Equal(t, "canceled", apptest.Data[apptest.Operation](t, cancel(waiting)).Status)
	}
	c.Replica.Stop()

	busy := c.AddReplica()
	shop.Client = shop.On(busy)
	reached, wake := busy.Stall(apptest.Before(operation.Sent))
	checked := enqueue(t, shop.Client, ordered)
	apptest.Await(t, reached)
	cancel(checked).Is(t, 200)
	wake()
	busy.Stop()
	assert.Zero(t, c.Sim.Calls("POST"))

	shop.Client = shop.On(c.AddReplica())
	arrived, release := c.Hold("POST")
	sent := enqueue(t, shop.Client, ordered)
	apptest.Await(t, arrived)
	cancel(sent).Fails(t, 409, "not_cancelable")
	release()
	boughtOnce(t, c, shop, shop.Outcome(t, sent, "succeeded").LicenseID, 1)
}

func TestAHungAccountLeavesWorkersForTheOthers(t *testing.T) {
	t.Parallel()
	c, hung := startJournal(t, "PROVIDER_TIMEOUT=1m")
	other, hold := c.Statamic(), make(chan struct{})
	c.Sim.SetFaults(func(r statamicsim.Request) statamicsim.Fault {
		if r.Token == hung.Account {
			return statamicsim.Fault{Hold: hold}
		}
		return statamicsim.Fault{}
	})
	const backlog = 20 // more than a replica has workers
	for i := range backlog {
		enqueue(t, hung.Client, fmt.Sprintf("%d.example.com", i))
	}

	other.Outcome(t, enqueue(t, other.Client, ordered), "succeeded")
	c.AwaitCount(t, 4, `operations WHERE state = 'checking'`)

	close(hold)
	c.AwaitCount(t, backlog+1, `operations WHERE state = 'succeeded'`)
	assert.Equal(t, backlog, c.Sim.CallsBy(hung.Account, "POST"))
}

func TestAConsumerHasAtMost10000CreatesWaiting(t *testing.T) {
	t.Parallel()
	c, shop := startJournal(t)
	c.Provider.Cut()
	c.Exec(t, `
		INSERT INTO operations (id, consumer_id, account, kind, async, idempotency_key, change, domain, license_id, state, lease, due_at)
		SELECT 'op_' || i, $1, '', 'create', true, '', '{}', '', '', 'queued', '', now() FROM generate_series(1, 9999) i`, shop.ID)
	enqueue(t, shop.Client, "last.example.com")

	keyed := shop.Keyed("order-1").Async()
	keyed.Post(licenses, order).Fails(t, 429, "rate_limited")
	enqueue(t, c.StatamicWith(shop.Account).Client, "sibling.example.com")

	shop.Post(operations+"/op_1/cancel", "").Is(t, 200)
	assert.False(t, replayed(keyed.Post(licenses, order).Is(t, 202)))
}
