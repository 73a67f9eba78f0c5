package remote_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/provider/operation"
	"keyward/internal/provider/statamicsim"
	"keyward/internal/testkit/apptest"
)

// locks returns the names of the idempotency locks in Redis.
func locks(t *testing.T, c *apptest.Cluster) []string {
	t.Helper()
	names, err := c.KV.Keys(t.Context(), "*idempotency*").Result()
	require.NoError(t, err)
	return names
}

func awaitNoLock(t *testing.T, c *apptest.Cluster) {
	t.Helper()
	apptest.Eventually(t, "the lock is released", func() bool { return len(locks(t, c)) == 0 })
}

func TestTwinsCostNoStatementAndNoProviderCall(t *testing.T) {
	t.Parallel()
	c, shop := apptest.StartJournal(t)
	other := c.AddReplica()
	shop.Client = shop.Keyed("order-1")
	shop.On(other).Get("/api/me").Is(t, 200)
	arrived, release := c.Hold("POST")
	first := shop.Go("POST", licenses, apptest.Order)
	apptest.Await(t, arrived)
	op := onlyOperation(t, shop.Client)

	calls := c.Sim.Calls("")
	statements := other.Statements(func() {
		var twins []<-chan apptest.Answer
		for range 200 {
			twins = append(twins, shop.On(other).Go("POST", licenses, apptest.Order))
		}
		for _, twin := range twins {
			waitsFor(t, op, apptest.Await(t, twin))
		}
	})
	assert.Empty(t, statements)
	assert.Equal(t, calls, c.Sim.Calls(""))
	shop.On(other).Post(licenses, apptest.AnotherOrder).Fails(t, 422, "idempotency_key_reused")

	release()
	apptest.AssertReplays(t, apptest.Await(t, first).Is(t, 201), shop.On(other).Post(licenses, apptest.Order))
	assert.Empty(t, locks(t, c))
}

func TestTheLockOutlastsTheRetryBudgetUnderAnySettings(t *testing.T) {
	t.Parallel()
	c, shop := apptest.StartJournal(t, "PROVIDER_TIMEOUT=1m", "PROVIDER_ATTEMPTS=7", "PROVIDER_MAX_WAIT=2m")
	shop.Client = shop.Keyed("order-1")
	_, wake := stallCreate(t, c, shop, apptest.Before(operation.Sent))

	held := locks(t, c)
	require.Len(t, held, 1)
	const call = 7*time.Minute + 6*2*time.Minute
	assert.InDelta(t, 4*call, c.KV.PTTL(t.Context(), held[0]).Val(), float64(apptest.Patience))
	wake().Is(t, 201)
}

func TestTheLockIsReleasedHoweverTheRequestEnds(t *testing.T) {
	t.Parallel()
	c, shop := apptest.StartJournal(t)
	c.Sim.Script("POST", statamicsim.Fault{Status: 422})
	shop.Keyed("rejected").Post(licenses, apptest.Order).Fails(t, 422, "provider_rejected")
	apptest.UnknownCreate(t, c, apptest.FailAfterCommit, shop.Keyed("unknown"))
	shop.Keyed("queued").Async().Post(licenses, apptest.AnotherOrder).Is(t, 202)
	shop.Keyed("missing").Patch(licenses+"/lic_none", apptest.Order).Fails(t, 404, "not_found")
	assert.Empty(t, locks(t, c))

	arrived, release := c.Hold("DELETE")
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	made := c.Statamic()
	path := made.Issue(t, "gone.example.com").Path()
	go func() { <-arrived; hangUp() }()
	require.ErrorIs(t, made.Keyed("hung up").DoUntil(ctx, "DELETE", path, "").Err, context.Canceled)
	require.Len(t, locks(t, c), 1)
	release()
	awaitNoLock(t, c)
}

func TestALockThatItsReplicaCannotReleaseIsReleasedByAnother(t *testing.T) {
	t.Parallel()
	c, shop := apptest.StartJournal(t)
	cutOff, redis := c.AddReplicaWithOwnRedisProxy()
	arrived, release := c.Hold("POST")
	first := shop.Keyed("order-1").On(cutOff).Go("POST", licenses, apptest.Order)
	apptest.Await(t, arrived)
	require.Len(t, locks(t, c), 1)

	redis.Cut()
	release()
	made := apptest.Await(t, first).Is(t, 201)
	awaitNoLock(t, c)
	apptest.AssertReplays(t, made, shop.Keyed("order-1").Post(licenses, apptest.Order))
}

func TestConcurrentRetriesOfAFinishedWriteAllReplay(t *testing.T) {
	t.Parallel()
	shop := apptest.Start(t).Statamic().Keyed("order-1")
	shop.Post(licenses, apptest.AnotherOrder).Is(t, 201)
	var retries []<-chan apptest.Answer
	for range 30 {
		retries = append(retries, shop.Go("POST", licenses, apptest.AnotherOrder))
	}
	for _, retry := range retries {
		apptest.Await(t, retry).Is(t, 201)
	}
}

func TestALocalWriteTakesNoLock(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	c.Local().Keyed("order-1").Issue(t, apptest.OrderedDomain)
	assert.Zero(t, c.Redis.Count("idempotency"))
}
