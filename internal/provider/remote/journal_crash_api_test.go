package remote_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/provider/operation"
	"keyward/internal/provider/statamicsim"
	"keyward/internal/testkit/apptest"
)

// stallCreate starts a create, and returns once it is frozen at a moment.
func stallCreate(t *testing.T, c *apptest.Cluster, shop apptest.Consumer, at apptest.Moment) (op apptest.Operation, wake func() apptest.Answer) {
	t.Helper()
	reached, resume := c.Replica.Stall(at)
	answer := shop.Go("POST", licenses, apptest.Order)
	apptest.Await(t, reached)
	return onlyOperation(t, shop.Client), func() apptest.Answer {
		resume()
		return apptest.Await(t, answer)
	}
}

func TestACreateStoppedAfterItsClaimIsMadeElsewhere(t *testing.T) {
	t.Parallel()
	withAndWithoutAKey(t, func(t *testing.T, c *apptest.Cluster, shop apptest.Consumer) {
		op, wake := stallCreate(t, c, shop, apptest.Before(operation.Sent))
		retry := shop.On(apptest.AddReconciler(c))
		waitsFor(t, op, retry.Post(licenses, apptest.Order))

		endLeases(t, c)
		retry.Outcome(t, op, "failed")
		id := bought(t, retry.Post(licenses, apptest.Order).Is(t, 201))

		require.NoError(t, wake().Err)
		boughtOnce(t, c, shop, id, 1)
	})
}

// Here the lease runs out by the clock, since the worker must notice by itself.
func TestACreateStoppedAfterSentIsNotSentWhenItsWorkerWakes(t *testing.T) {
	t.Parallel()
	withAndWithoutAKey(t, func(t *testing.T, c *apptest.Cluster, shop apptest.Consumer) {
		retry := shop.On(apptest.AddReconciler(c))
		hasty := c.AddReplica("PROVIDER_ATTEMPTS=1", "PROVIDER_TIMEOUT=400ms")
		reached, wake := hasty.Stall(apptest.After(operation.Sent))
		// A check that outlasts so short a timeout fails the create unsent, as the
		// first one does here and as any may on a busy machine.
		c.Sim.Script("GET", statamicsim.Fault{Hang: true})
		var answer <-chan apptest.Answer
		apptest.Eventually(t, "a create is about to be sent", func() bool {
			answer = shop.On(hasty).Go("POST", licenses, apptest.Order)
			select {
			case <-reached:
				return true
			case <-answer:
				return false
			}
		})
		op := apptest.Data[[]apptest.Operation](t, retry.Get(operations))[0]

		c.AwaitCount(t, 1, `operations WHERE state = 'unknown'`)
		waitsFor(t, op, retry.Post(licenses, apptest.Order))
		assert.Zero(t, c.Sim.Calls("POST"))

		apptest.EndSettleWindows(t, c)
		retry.Outcome(t, op, "failed")
		id := bought(t, retry.Post(licenses, apptest.Order).Is(t, 201))

		wake()
		apptest.Await(t, answer) // a closed connection: the write timeout has passed too
		boughtOnce(t, c, shop, id, 1)
	})
}

func TestACreateStoppedAfterTheProviderCommittedIsFoundElsewhere(t *testing.T) {
	t.Parallel()
	withAndWithoutAKey(t, func(t *testing.T, c *apptest.Cluster, shop apptest.Consumer) {
		retry := shop.On(apptest.AddReconciler(c))
		arrived, release := c.Hold("POST")
		answer := shop.Go("POST", licenses, apptest.Order)
		apptest.Await(t, arrived)
		op := onlyOperation(t, retry)
		waitsFor(t, op, retry.Post(licenses, apptest.Order))

		endLeases(t, c)
		op = retry.Outcome(t, op, "succeeded")
		assert.Equal(t, op.LicenseID, bought(t, retry.Post(licenses, apptest.Order)))

		release()
		require.NoError(t, apptest.Await(t, answer).Err)
		assert.Equal(t, op, retry.Outcome(t, op, "succeeded"), "the late worker changes nothing")
		boughtOnce(t, c, shop, op.LicenseID, 1)
	})
}

func TestACreateStoppedBeforeItsOutcomeIsStoredIsFoundElsewhere(t *testing.T) {
	t.Parallel()
	withAndWithoutAKey(t, func(t *testing.T, c *apptest.Cluster, shop apptest.Consumer) {
		retry := shop.On(apptest.AddReconciler(c))
		require.Empty(t, retry.Licenses(t))
		op, wake := stallCreate(t, c, shop, apptest.Before(operation.Succeeded))
		waitsFor(t, op, retry.Post(licenses, apptest.Order))
		assert.Len(t, retry.Licenses(t), 1, "the cache hears of it first")

		endLeases(t, c)
		op = retry.Outcome(t, op, "succeeded")
		assert.Equal(t, op.LicenseID, bought(t, retry.Post(licenses, apptest.Order)))

		require.NoError(t, wake().Err)
		assert.Equal(t, op, retry.Outcome(t, op, "succeeded"), "the late worker changes nothing")
		boughtOnce(t, c, shop, op.LicenseID, 1)
	})
}

func TestAQueuedCreateIsTakenOverFromAStoppedWorker(t *testing.T) {
	t.Parallel()
	c, shop := apptest.StartJournal(t)
	reached, wake := c.Replica.Stall(apptest.Before(operation.Sent))
	op := apptest.Enqueue(t, shop.Client, apptest.OrderedDomain)
	apptest.Await(t, reached)

	shop.Client = shop.On(apptest.AddReconciler(c))
	endLeases(t, c)
	op = shop.Outcome(t, op, "succeeded")

	wake()
	c.Replica.Stop()
	boughtOnce(t, c, shop, op.LicenseID, 1)
}

func TestACreateWhoseOutcomeMeetsAPostgresOutageIsFoundLater(t *testing.T) {
	t.Parallel()
	withAndWithoutAKey(t, func(t *testing.T, c *apptest.Cluster, shop apptest.Consumer) {
		op, wake := stallCreate(t, c, shop, apptest.Before(operation.Succeeded))
		c.Postgres.Cut()
		wake().Fails(t, 503, "service_unavailable")
		c.Postgres.Restore()

		shop.Client = shop.On(apptest.AddReconciler(c))
		endLeases(t, c)
		op = shop.Outcome(t, op, "succeeded")
		assert.Equal(t, op.LicenseID, bought(t, shop.Post(licenses, apptest.Order)))
		boughtOnce(t, c, shop, op.LicenseID, 1)
	})
}

func TestACreateOutlivesAClientThatHangsUp(t *testing.T) {
	t.Parallel()
	withAndWithoutAKey(t, func(t *testing.T, c *apptest.Cluster, shop apptest.Consumer) {
		reached, wake := c.Replica.Stall(apptest.After(operation.Sent))
		ctx, hangUp := context.WithCancel(t.Context())
		defer hangUp()
		go func() { <-reached; hangUp() }()
		require.ErrorIs(t, shop.DoUntil(ctx, "POST", licenses, apptest.Order).Err, context.Canceled)
		op := onlyOperation(t, shop.Client)

		wake()
		op = shop.Outcome(t, op, "succeeded")
		awaitNoLock(t, c)
		assert.Equal(t, op.LicenseID, bought(t, shop.Post(licenses, apptest.Order)))
		boughtOnce(t, c, shop, op.LicenseID, 1)
	})
}
