package remote_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/provider/statamicsim"
	"keyward/internal/testkit/apptest"
)

// race sends one create from twelve clients at once, over two replicas.
func race(t *testing.T, c *apptest.Cluster, client apptest.Client, other *apptest.Replica) (answers []apptest.Answer) {
	t.Helper()
	var running []<-chan apptest.Answer
	for range 6 {
		running = append(running, client.On(c.Replica).Go("POST", licenses, apptest.Order), client.On(other).Go("POST", licenses, apptest.Order))
	}
	for _, answer := range running {
		answers = append(answers, apptest.Await(t, answer))
	}
	return answers
}

func TestConcurrentCreatesWithoutAKeyBuyOneLicense(t *testing.T) {
	t.Parallel()
	c, shop := apptest.StartJournal(t)
	c.Sim.Script("POST", statamicsim.Fault{Delay: 100 * time.Millisecond}) // widens the race

	var made []string
	for _, answer := range race(t, c, shop.Client, c.AddReplica()) {
		if answer.Status != 409 {
			made = append(made, bought(t, answer))
		}
	}
	require.Len(t, made, 1)
	boughtOnce(t, c, shop, made[0], 1)
}

func TestAConsumerWithAnUnresolvedOperationCannotBeDeleted(t *testing.T) {
	t.Parallel()
	c, shop := apptest.StartJournal(t)
	apptest.UnknownCreate(t, c, apptest.FailAfterCommit, shop.Keyed("order-1"))
	c.Admin.Delete(shop.Path()).Fails(t, 409, "consumer_in_use")

	shop.Keyed("order-1").Post(licenses, apptest.Order).Is(t, 201)
	c.Admin.Delete(shop.Path()).Is(t, 204)
	kept := apptest.Data[[]apptest.Operation](t, c.Admin.Get(allOperations))
	require.Len(t, kept, 1)
	assert.Empty(t, kept[0].ConsumerID)
}
