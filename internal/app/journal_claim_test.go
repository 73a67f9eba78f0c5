package app_test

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
		running = append(running, client.On(c.Replica).Go("POST", licenses, order), client.On(other).Go("POST", licenses, order))
	}
	for _, answer := range running {
		answers = append(answers, apptest.Await(t, answer))
	}
	return answers
}

func TestConcurrentCreatesWithoutAKeyBuyOneLicense(t *testing.T) {
	t.Parallel()
	c, shop := startJournal(t)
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

func TestASiteThatSlipsBetweenPagesIsNotBoughtAgain(t *testing.T) {
	t.Parallel()
	c, shop := startJournal(t)
	c.Sim.SetPageSize(1)
	c.Sim.Add(shop.Account,
		statamicsim.Site{Name: "First", Key: "first", Domains: []string{"first.example.com"}},
		statamicsim.Site{Name: "Shop", Key: "shop", Domains: []string{"shop.example.com"}})

	arrived, release := c.Hold("GET")
	answer := shop.Go("POST", licenses, order)
	apptest.Await(t, arrived)
	c.Sim.Remove(shop.Account, "first")
	release()

	apptest.Await(t, answer).Fails(t, 409, "domain_taken")
	assert.Zero(t, c.Sim.Calls("POST"))
}

func TestAClaimCoversItsAccountAndNoOther(t *testing.T) {
	t.Parallel()
	c, shop := startJournal(t)
	op := unknownCreate(t, c, dropped, shop.Client)

	waitsFor(t, op, shop.Keyed("another key").Post(licenses, `{"name": "Other", "domain": "https://SHOP.example.com/"}`))
	waitsFor(t, op, shop.Async().Post(licenses, order))
	sibling := c.StatamicWith(shop.Account).Post(licenses, order).Fails(t, 409, "operation_pending")
	assert.Empty(t, sibling.OperationID, "the operation is another consumer's")
	assert.Equal(t, 1, c.Sim.Calls("POST"))

	shop.Issue(t, "next.example.com")
	c.Statamic().Issue(t, ordered)
}

func TestASiteWithAClaimedDomainCannotBeChanged(t *testing.T) {
	t.Parallel()
	c, shop := startJournal(t)
	arrived, release := c.Hold("POST")
	answer := shop.Go("POST", licenses, order)
	apptest.Await(t, arrived)
	op, site := onlyOperation(t, shop.Client), licenses+"/"+c.Sim.Sites(shop.Account)[0].Key

	waitsFor(t, op, shop.Patch(site, `{"domain": "moved.example.com"}`))
	waitsFor(t, op, shop.Delete(site))
	release()
	apptest.Await(t, answer).Is(t, 201)
	shop.Delete(site).Is(t, 204)
}

func TestAnUnknownMoveKeepsItsClaim(t *testing.T) {
	t.Parallel()
	c, shop := startJournal(t)
	made := shop.Issue(t, "old.example.com")
	op := unknown(t, c, dropped, shop.Client, "PATCH", made.Path(), order)

	waitsFor(t, op, shop.Post(licenses, order))
	waitsFor(t, op, shop.Delete(made.Path()))
	assert.Equal(t, 1, c.Sim.Calls("POST"))

	endSettleWindows(t, c)
	shop.Post(licenses, order).Is(t, 201)
}

func TestAConsumerWithAnUnresolvedOperationCannotBeDeleted(t *testing.T) {
	t.Parallel()
	c, shop := startJournal(t)
	unknownCreate(t, c, committed, shop.Keyed("order-1"))
	c.Admin.Delete(shop.Path()).Fails(t, 409, "consumer_in_use")

	shop.Keyed("order-1").Post(licenses, order).Is(t, 201)
	c.Admin.Delete(shop.Path()).Is(t, 204)
	kept := apptest.Data[[]apptest.Operation](t, c.Admin.Get(allOperations))
	require.Len(t, kept, 1)
	assert.Empty(t, kept[0].ConsumerID)
}
