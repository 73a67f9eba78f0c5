package remote_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/testkit/apptest"
)

// endLeases does what time would. A lock is taken before a lease, and so ends first.
func endLeases(t *testing.T, c *apptest.Cluster) {
	t.Helper()
	for _, lock := range locks(t, c) {
		require.NoError(t, c.KV.Del(t.Context(), lock).Err())
	}
	c.Exec(t, `UPDATE operations SET due_at = now()`)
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
		c, shop := apptest.StartJournal(t, settings...)
		shop.Client = shop.Keyed("order-1")
		test(t, c, shop)
	})
	t.Run("no key", func(t *testing.T) {
		t.Parallel()
		c, shop := apptest.StartJournal(t, settings...)
		test(t, c, shop)
	})
}
