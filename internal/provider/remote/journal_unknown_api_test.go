package remote_test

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
			c, shop := apptest.StartJournal(t)
			lose(c)
			id := bought(t, shop.Keyed("order-1").Post(licenses, apptest.Order).Is(t, 201))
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
		op := apptest.Operation{ID: shop.Post(licenses, apptest.Order).Fails(t, 504, "provider_unavailable").OperationID}
		waitsFor(t, op, shop.Post(licenses, apptest.Order))
		require.Empty(t, shop.Licenses(t))

		close(commit)
		shop.Client = shop.On(apptest.AddReconciler(c))
		op = shop.Outcome(t, op, "succeeded")
		assert.Len(t, shop.Licenses(t), 1, "settling invalidates the list")
		assert.Equal(t, op.LicenseID, bought(t, shop.Post(licenses, apptest.Order)))
		boughtOnce(t, c, shop, op.LicenseID, 1)
	}, "PROVIDER_TIMEOUT=1500ms")
}

func TestARetryLooksAnUnknownOutcomeUp(t *testing.T) {
	t.Parallel()
	withAndWithoutAKey(t, func(t *testing.T, c *apptest.Cluster, shop apptest.Consumer) {
		op := apptest.UnknownCreate(t, c, apptest.FailAfterCommit, shop.Client)
		id := bought(t, shop.Post(licenses, apptest.Order))
		assert.Equal(t, id, shop.Outcome(t, op, "succeeded").LicenseID)
		boughtOnce(t, c, shop, id, 1)
	})
}

func TestARefusedRetryLeavesALostChangeUnknown(t *testing.T) {
	t.Parallel()
	c, shop := apptest.StartJournal(t)
	made := shop.Issue(t, "shop.example.com")
	c.Sim.Script("PATCH", statamicsim.Fault{Reset: true}, statamicsim.Fault{Status: 422})

	problem := shop.Patch(made.Path(), `{"domain": "moved.example.com"}`).Fails(t, 422, "provider_rejected")

	assert.Equal(t, 1, c.Count(t, "operations WHERE id = $1 AND state = 'unknown'", problem.OperationID))
}
