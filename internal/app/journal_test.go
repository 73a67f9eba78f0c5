package app_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/provider/statamicsim"
	"keyward/internal/testkit/apptest"
)

const (
	ordered = "shop.example.com"
	order   = `{"name": "Shop", "domain": "` + ordered + `"}`
)

// To Keyward these look the same.
var (
	committed = statamicsim.Fault{AfterCommit: true, Status: 500}
	dropped   = statamicsim.Fault{Status: 500}
)

// startJournal returns a cluster where nothing is reconciled before addReconciler.
func startJournal(t *testing.T, settings ...string) (*apptest.Cluster, apptest.Consumer) {
	t.Helper()
	c := apptest.Start(t, append([]string{"RECONCILE_EVERY=1h"}, settings...)...)
	return c, c.Statamic()
}

func addReconciler(c *apptest.Cluster) *apptest.Replica { return c.AddReplica("RECONCILE_EVERY=20ms") }

// endLeases does what time would. A lock is taken before a lease, and so ends first.
func endLeases(t *testing.T, c *apptest.Cluster) {
	t.Helper()
	for _, lock := range locks(t, c) {
		require.NoError(t, c.KV.Del(t.Context(), lock).Err())
	}
	c.Exec(t, `UPDATE operations SET due_at = now()`)
}

func endSettleWindows(t *testing.T, c *apptest.Cluster) {
	t.Helper()
	c.Exec(t, `UPDATE operations SET settle_at = now() WHERE settle_at IS NOT NULL`)
}

// unknown makes a write that meets a fault, as does the look-up that follows it.
func unknown(t *testing.T, c *apptest.Cluster, f statamicsim.Fault, client apptest.Client, method, path, body string) apptest.Operation {
	t.Helper()
	before := c.Sim.Calls(method)
	c.Sim.Script(method, f)
	c.Sim.SetFaults(func(statamicsim.Request) statamicsim.Fault {
		if c.Sim.Calls(method) > before {
			return dropped
		}
		return statamicsim.Fault{}
	})
	defer c.Sim.SetFaults(nil)
	problem := client.Do(method, path, body).Fails(t, 502, "provider_error")
	require.NotEmpty(t, problem.OperationID)
	assert.True(t, problem.OutcomeUnknown)
	return apptest.Operation{ID: problem.OperationID}
}

func unknownCreate(t *testing.T, c *apptest.Cluster, f statamicsim.Fault, client apptest.Client) apptest.Operation {
	t.Helper()
	return unknown(t, c, f, client, "POST", licenses, order)
}

func onlyOperation(t *testing.T, client apptest.Client) apptest.Operation {
	t.Helper()
	ops := apptest.Data[[]apptest.Operation](t, client.Get(operations))
	require.Len(t, ops, 1)
	return ops[0]
}

// waitsFor checks that a write was turned away because op is unresolved.
func waitsFor(t *testing.T, op apptest.Operation, answer apptest.Answer) {
	t.Helper()
	assert.Equal(t, op.ID, answer.Fails(t, 409, "operation_pending").OperationID)
	assert.NotEmpty(t, answer.Header.Get("Retry-After"))
}

// bought returns the license that a create's answer names. The retry of a
// client without a key learns it from domain_taken.
func bought(t *testing.T, answer apptest.Answer) (id string) {
	t.Helper()
	if answer.Status == 409 {
		return answer.Fails(t, 409, "domain_taken").LicenseID
	}
	return apptest.Data[apptest.License](t, answer.Is(t, 201)).ID
}

// boughtOnce checks that the account has that license alone, after so many POSTs.
func boughtOnce(t *testing.T, c *apptest.Cluster, shop apptest.Consumer, id string, posts int) {
	t.Helper()
	assert.Equal(t, posts, c.Sim.Calls("POST"), "POSTs at the provider")
	sites := c.Sim.Sites(shop.Account)
	require.Len(t, sites, 1)
	assert.Equal(t, sites[0].Key, apptest.Data[apptest.License](t, shop.Get(licenses+"/"+id)).Key)
}

// withAndWithoutAKey runs test for a client that sends a key, and one that does not.
func withAndWithoutAKey(t *testing.T, test func(*testing.T, *apptest.Cluster, apptest.Consumer), settings ...string) {
	t.Helper()
	t.Run("key", func(t *testing.T) {
		t.Parallel()
		c, shop := startJournal(t, settings...)
		shop.Client = shop.Keyed("order-1")
		test(t, c, shop)
	})
	t.Run("no key", func(t *testing.T) {
		t.Parallel()
		c, shop := startJournal(t, settings...)
		test(t, c, shop)
	})
}
