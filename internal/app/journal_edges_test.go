package app_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"keyward/internal/apptest"
	"keyward/internal/provider/statamicsim"
)

func TestASiteThatSlipsBetweenPagesIsNotBoughtAgain(t *testing.T) {
	t.Parallel()
	c, shop := startJournal(t)
	c.Sim.SetPageSize(1)
	c.Sim.Add(shop.Account,
		statamicsim.Site{Name: "First", Key: "first", Domains: []string{"first.example.com"}},
		statamicsim.Site{Name: "Shop", Key: "shop", Domains: []string{"shop.example.com"}})

	arrived, release := c.Hold(http.MethodGet)
	answer := make(chan apptest.Answer)
	go func() { answer <- shop.Post(licenses, order) }()
	apptest.Await(t, arrived)
	c.Sim.Remove(shop.Account, "first")
	release()

	apptest.Await(t, answer).Fails(t, 409, "domain_taken")
	assert.Zero(t, c.Sim.Calls(http.MethodPost))
}

func TestARefusedRetryLeavesALostChangeUnknown(t *testing.T) {
	t.Parallel()
	c, shop := startJournal(t)
	made := shop.Issue(t, "shop.example.com")
	c.Sim.Script(http.MethodPatch, statamicsim.Fault{Reset: true}, statamicsim.Fault{Status: 422})

	problem := shop.Patch(made.Path(), `{"domain": "moved.example.com"}`).Fails(t, 422, "provider_rejected")

	assert.Equal(t, 1, c.Count(t, "operations WHERE id = $1 AND state = 'unknown'", problem.OperationID))
}
