package apptest

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/provider/statamicsim"
)

// The create that tests send when its fields do not matter, and a second create for another domain.
const (
	OrderedDomain = "shop.example.com"
	Order         = `{"name": "Shop", "domain": "` + OrderedDomain + `"}`
	AnotherOrder  = `{"name": "Another", "domain": "another.example.com"}`
)

// Keyward cannot tell these two faults apart: each is a 500, but only the first carries out the write.
var (
	FailAfterCommit  = statamicsim.Fault{AfterCommit: true, Status: 500}
	FailBeforeCommit = statamicsim.Fault{Status: 500}
)

// StartJournal returns a cluster and a Statamic consumer. No operation is reconciled
// until the test calls AddReconciler.
func StartJournal(t testing.TB, settings ...string) (*Cluster, Consumer) {
	t.Helper()
	c := Start(t, append([]string{"RECONCILE_EVERY=1h"}, settings...)...)
	return c, c.Statamic()
}

// AddReconciler starts a replica that reconciles operations without delay.
func AddReconciler(c *Cluster) *Replica { return c.AddReplica("RECONCILE_EVERY=20ms") }

// EndSettleWindows ends the time in which a provider may still carry out a write
// whose outcome is unknown.
func EndSettleWindows(t testing.TB, c *Cluster) {
	t.Helper()
	c.Exec(t, `UPDATE operations SET settle_at = now() WHERE settle_at IS NOT NULL`)
}

// UnknownWrite returns an operation whose outcome is unknown. The write meets the
// fault f, and the look-up that follows the write fails too.
func UnknownWrite(t testing.TB, c *Cluster, f statamicsim.Fault, client Client, method, path, body string) Operation {
	t.Helper()
	before := c.Sim.Calls(method)
	c.Sim.Script(method, f)
	c.Sim.SetFaults(func(statamicsim.Request) statamicsim.Fault {
		if c.Sim.Calls(method) > before {
			return FailBeforeCommit
		}
		return statamicsim.Fault{}
	})
	defer c.Sim.SetFaults(nil)
	problem := client.Do(method, path, body).Fails(t, 502, "provider_error")
	require.NotEmpty(t, problem.OperationID)
	assert.True(t, problem.OutcomeUnknown)
	return Operation{ID: problem.OperationID}
}

// UnknownCreate is UnknownWrite for a create of Order.
func UnknownCreate(t testing.TB, c *Cluster, f statamicsim.Fault, client Client) Operation {
	t.Helper()
	return UnknownWrite(t, c, f, client, "POST", "/api/licenses", Order)
}

// Enqueue asks for a create to be queued, and returns its operation.
func Enqueue(t testing.TB, client Client, domain string) Operation {
	t.Helper()
	return Data[Operation](t, client.Async().Post("/api/licenses", `{"name": "Shop", "domain": "`+domain+`"}`).Is(t, 202))
}
