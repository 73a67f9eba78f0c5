package remote_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"keyward/internal/testkit/apptest"
)

func setCredential(t *testing.T, c *apptest.Cluster, shop apptest.Consumer, token string) {
	t.Helper()
	c.Admin.Patch(shop.Path(), fmt.Sprintf(`{"provider": {"name": "statamic", "token": %q}}`, token)).Is(t, 200)
}

func settle(c *apptest.Cluster, op apptest.Operation, ruling string) apptest.Answer {
	return c.Admin.Post(allOperations+"/"+op.ID+"/settle", ruling)
}

func TestAChangedCredentialNeedsAnAdminWhoFindsTheSite(t *testing.T) {
	t.Parallel()
	c, shop := apptest.StartJournal(t)
	keyed := shop.Keyed("order-1")
	op := apptest.UnknownCreate(t, c, apptest.FailAfterCommit, keyed)
	settle(c, op, `{"status": "failed"}`).Fails(t, 409, "operation_pending")
	setCredential(t, c, shop, "another-account")
	apptest.EndSettleWindows(t, c)
	apptest.AddReconciler(c)

	assert.Equal(t, "provider_auth_failed", shop.Outcome(t, op, "needs_review").Error.Code)
	waitsFor(t, op, keyed.Post(licenses, apptest.Order))
	waitsFor(t, op, shop.Post(licenses, apptest.Order))

	assert.Contains(t, settle(c, op, `{"status": "maybe"}`).Fails(t, 422, "validation_failed").Errors, "status")
	assert.Contains(t, settle(c, op, `{"status": "succeeded"}`).Fails(t, 422, "validation_failed").Errors, "key")
	key := c.Sim.Sites(shop.Account)[0].Key
	settle(c, op, `{"status": "succeeded", "key": "mistyped"}`).Is(t, 200)
	settle(c, op, `{"status": "succeeded", "key": "`+key+`"}`).Fails(t, 409, "ruling_refused")
	for range 2 {
		settle(c, op, `{"status": "succeeded", "key": "`+key+`", "force": true}`).Is(t, 200)
	}
	settle(c, op, `{"status": "failed"}`).Fails(t, 409, "ruling_refused")

	assert.Equal(t, key, apptest.Data[apptest.License](t, keyed.Post(licenses, apptest.Order).Is(t, 201)).Key)
	assert.Equal(t, 1, c.Sim.Calls("POST"))
}

func TestASiteUnderANewCredentialProvesNothingUntilAnAdminSaysSo(t *testing.T) {
	t.Parallel()
	c, shop := apptest.StartJournal(t)
	op := apptest.UnknownCreate(t, c, apptest.FailAfterCommit, shop.Client)
	site := c.Sim.Add("rotated-token", c.Sim.Sites(shop.Account)...)[0]
	setCredential(t, c, shop, "rotated-token")

	waitsFor(t, op, shop.Post(licenses, apptest.Order))
	shop.Outcome(t, op, "needs_review")
	assert.Equal(t, site.Key, apptest.Data[apptest.Operation](t, settle(c, op, `{"status": "succeeded"}`)).License.Key)
	assert.Equal(t, 1, c.Sim.Calls("POST"))
}

func TestARejectedCredentialNeedsAnAdminWhoFindsNothing(t *testing.T) {
	t.Parallel()
	withAndWithoutAKey(t, func(t *testing.T, c *apptest.Cluster, shop apptest.Consumer) {
		op := apptest.UnknownCreate(t, c, apptest.FailBeforeCommit, shop.Client)
		c.Sim.Revoke(shop.Account)
		apptest.EndSettleWindows(t, c)
		apptest.AddReconciler(c)
		shop.Outcome(t, op, "needs_review")

		shop.Account = "rotated-token"
		setCredential(t, c, shop, shop.Account)
		waitsFor(t, op, shop.Post(licenses, apptest.Order))

		assert.Equal(t, "failed", apptest.Data[apptest.Operation](t, settle(c, op, `{"status": "failed"}`)).Status)
		boughtOnce(t, c, shop, bought(t, shop.Post(licenses, apptest.Order).Is(t, 201)), 2)
	})
}
