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

func TestTagsAndEventsFollowACorrectedRuling(t *testing.T) {
	t.Parallel()
	c, shop := apptest.StartJournal(t)
	op := apptest.UnknownWrite(t, c, apptest.FailAfterCommit, shop.Client, "POST", licenses,
		`{"name": "Shop", "domain": "shop.example.com", "reference": "order-1", "email": "ada@example.com"}`)
	c.Sim.AddToken(shop.Account, "second")
	setCredential(t, c, shop, "second")
	apptest.EndSettleWindows(t, c)
	apptest.AddReconciler(c)
	shop.Outcome(t, op, "needs_review")
	other := shop.Issue(t, "other.example.com")
	shop.Patch(licenses+"/"+other.ID, `{"metadata": {"own": true}}`).Is(t, 200)
	trail := shop.Follow(t, "/api/events")
	rule := func(key string) string {
		t.Helper()
		ruling := fmt.Sprintf(`{"status": "succeeded", "key": %q, "force": true}`, key)
		return apptest.Data[apptest.Operation](t, settle(c, op, ruling).Is(t, 200)).License.ID
	}
	tagged := func() (ids []string) {
		t.Helper()
		for _, l := range apptest.Data[[]apptest.License](t, shop.Get(licenses+"?reference=order-1&email=ada@example.com")) {
			ids = append(ids, l.ID)
		}
		return ids
	}

	mistyped := rule("mistyped")
	assert.Equal(t, mistyped, apptest.OnlyEvent(t, trail, "license.created").SubjectID)
	rule(other.Key)
	assert.Equal(t, mistyped, apptest.OnlyEvent(t, trail, "license.rotated").Data.LicenseID)
	right := rule(c.Sim.Sites(shop.Account)[0].Key)
	assert.Equal(t, right, apptest.OnlyEvent(t, trail, "license.rotated").SubjectID)
	assert.Equal(t, []string{right}, tagged())

	settle(c, op, `{"status": "failed", "force": true}`).Is(t, 200)
	assert.Equal(t, right, apptest.OnlyEvent(t, trail, "operation.failed").Data.LicenseID)
	assert.Empty(t, tagged())
	assert.Equal(t, 1, c.Count(t, "tags"))
	assert.Equal(t, 1, c.Count(t, `tags WHERE license_id = $1 AND metadata <> ''`, other.ID), "the other site keeps its own")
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
