package dashboard_test

import (
	"net/http"
	"testing"

	"keyward/internal/provider/statamicsim"
	"keyward/internal/testkit/apptest"
	"keyward/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const reconcileSoon = "RECONCILE_EVERY=200ms"

// needsReview returns a create whose outcome Keyward cannot learn, because the
// provider failed and then rejected the credential.
func needsReview(t *testing.T, c *apptest.Cluster) (apptest.Consumer, apptest.Operation) {
	t.Helper()
	shop, broken, before := c.Statamic(), statamicsim.Fault{Status: http.StatusInternalServerError}, c.Sim.Calls(http.MethodPost)
	c.Sim.SetFaults(func(statamicsim.Request) statamicsim.Fault {
		if c.Sim.Calls(http.MethodPost) > before {
			return broken
		}
		return statamicsim.Fault{}
	})
	c.Sim.Script(http.MethodPost, broken)
	problem := shop.Post("/api/licenses", `{"name": "Shop", "domain": "shop.example.com"}`).Fails(t, http.StatusBadGateway, "provider_error")
	c.Sim.Revoke(shop.Account)
	c.Sim.SetFaults(nil)
	c.Exec(t, `UPDATE operations SET settle_at = now(), due_at = now() WHERE settle_at IS NOT NULL`)
	return shop, shop.Outcome(t, apptest.Operation{ID: problem.OperationID}, "needs_review")
}
