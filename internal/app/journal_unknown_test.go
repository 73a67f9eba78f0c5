package app_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/provider/statamicsim"
	"keyward/internal/testkit/apptest"
)

func TestALostReplyIsLookedUpAtOnceAndNeverSentAgain(t *testing.T) {
	t.Parallel()
	for name, lose := range map[string]func(*apptest.Cluster){
		// The duplicate check has just used the connection, which tempts net/http to resend.
		"reused connection closed": func(c *apptest.Cluster) { c.Provider.DropReplyTo(`"Shop"`) },
		"reset":                    func(c *apptest.Cluster) { c.Sim.Script("POST", statamicsim.Fault{AfterCommit: true, Reset: true}) },
		"503":                      func(c *apptest.Cluster) { c.Sim.Script("POST", statamicsim.Fault{AfterCommit: true, Status: 503}) },
		"redirect":                 func(c *apptest.Cluster) { c.Sim.Script("POST", statamicsim.Fault{AfterCommit: true, Status: 307}) },
		"unreadable 200": func(c *apptest.Cluster) {
			c.Sim.Script("POST", statamicsim.Fault{AfterCommit: true, HTML: true, Status: 200})
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c, shop := startJournal(t)
			lose(c)
			id := bought(t, shop.Keyed("order-1").Post(licenses, order).Is(t, 201))
			assert.Equal(t, 2, c.Sim.Calls("GET"), "the check and the look-up")
			boughtOnce(t, c, shop, id, 1)
		})
	}
}

func TestAProviderThatCommitsAfterTheTimeoutIsNotAskedAgain(t *testing.T) {
	t.Parallel()
	withAndWithoutAKey(t, func(t *testing.T, c *apptest.Cluster, shop apptest.Consumer) {
		commit := make(chan struct{})
		c.Sim.Script("POST", statamicsim.Fault{Hold: commit})
		op := apptest.Operation{ID: shop.Post(licenses, order).Fails(t, 504, "provider_unavailable").OperationID}
		waitsFor(t, op, shop.Post(licenses, order))
		require.Empty(t, shop.Licenses(t))

		close(commit)
		shop.Client = shop.On(addReconciler(c))
		op = shop.Outcome(t, op, "succeeded")
		assert.Len(t, shop.Licenses(t), 1, "settling invalidates the list")
		assert.Equal(t, op.LicenseID, bought(t, shop.Post(licenses, order)))
		boughtOnce(t, c, shop, op.LicenseID, 1)
	}, "PROVIDER_TIMEOUT=1500ms")
}

func TestARetryLooksAnUnknownOutcomeUp(t *testing.T) {
	t.Parallel()
	withAndWithoutAKey(t, func(t *testing.T, c *apptest.Cluster, shop apptest.Consumer) {
		op := unknownCreate(t, c, committed, shop.Client)
		id := bought(t, shop.Post(licenses, order))
		assert.Equal(t, id, shop.Outcome(t, op, "succeeded").LicenseID)
		boughtOnce(t, c, shop, id, 1)
	})
}

func TestAbsenceIsProofOnlyAfterTheSettleWindow(t *testing.T) {
	t.Parallel()
	withAndWithoutAKey(t, func(t *testing.T, c *apptest.Cluster, shop apptest.Consumer) {
		op := unknownCreate(t, c, dropped, shop.Client)
		waitsFor(t, op, shop.Post(licenses, order))

		arrived, release := c.Hold("GET")
		answer := shop.Go("POST", licenses, order)
		apptest.Await(t, arrived)
		endSettleWindows(t, c)
		release()
		waitsFor(t, op, apptest.Await(t, answer)) // its list began too early

		id := bought(t, shop.Post(licenses, order).Is(t, 201))
		assert.Equal(t, "provider_unavailable", shop.Outcome(t, op, "failed").Error.Code)
		boughtOnce(t, c, shop, id, 2)
	})
}

func TestASiteThatSlipsBetweenPagesIsNotTakenForAbsent(t *testing.T) {
	t.Parallel()
	c, shop := startJournal(t)
	op := unknownCreate(t, c, dropped, shop.Client)
	var sites []statamicsim.Site
	for _, domain := range []string{"a.example.com", "b.example.com", ordered, "c.example.com", "d.example.com"} {
		sites = append(sites, c.Sim.Add(shop.Account, statamicsim.Site{Name: "Site", Domains: []string{domain}})...)
	}
	c.Sim.SetPageSize(2)
	endSettleWindows(t, c)

	arrived, release := c.Hold("GET")
	addReconciler(c)
	apptest.Await(t, arrived)
	c.Sim.Remove(shop.Account, sites[0].Key)
	c.Sim.Remove(shop.Account, sites[4].Key)
	release()

	assert.Equal(t, sites[2].Key, shop.Outcome(t, op, "succeeded").License.Key)
	assert.Equal(t, 1, c.Sim.Calls("POST"))
}

func TestUnknownChangesAndDeletesAreSettledByTheList(t *testing.T) {
	t.Parallel()
	for name, w := range map[string]struct {
		fault        statamicsim.Fault
		method, body string
		status       string
	}{
		"change made":    {committed, "PATCH", `{"name": "Renamed"}`, "succeeded"},
		"change dropped": {dropped, "PATCH", `{"name": "Renamed"}`, "failed"},
		"delete made":    {committed, "DELETE", "", "succeeded"},
		"delete dropped": {dropped, "DELETE", "", "failed"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c, shop := startJournal(t)
			made, keyed := shop.Issue(t, ordered), shop.Keyed("write-1")
			op := unknown(t, c, w.fault, keyed, w.method, made.Path(), w.body)
			endSettleWindows(t, c)
			addReconciler(c)
			assert.Equal(t, made.ID, shop.Outcome(t, op, w.status).LicenseID)

			retry := keyed.Do(w.method, made.Path(), w.body).Is(t, map[string]int{"PATCH": 200, "DELETE": 204}[w.method])
			assert.Equal(t, w.status == "succeeded", replayed(retry))
			assert.Equal(t, map[string]int{"succeeded": 1, "failed": 2}[w.status], c.Sim.Calls(w.method))
		})
	}
}

func TestARefusedRetryLeavesALostChangeUnknown(t *testing.T) {
	t.Parallel()
	c, shop := startJournal(t)
	made := shop.Issue(t, "shop.example.com")
	c.Sim.Script("PATCH", statamicsim.Fault{Reset: true}, statamicsim.Fault{Status: 422})

	problem := shop.Patch(made.Path(), `{"domain": "moved.example.com"}`).Fails(t, 422, "provider_rejected")

	assert.Equal(t, 1, c.Count(t, "operations WHERE id = $1 AND state = 'unknown'", problem.OperationID))
}
