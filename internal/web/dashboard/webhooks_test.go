package dashboard_test

import (
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"keyward/internal/testkit/apptest"
)

func TestAWebhookIsAddedSwitchedAndDeleted(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, apptest.Loopback)
	v, shop, endpoint := signedIn(t, c), c.Local(), apptest.Listen(t, nil)
	list := "/consumers/" + shop.ID + "/webhooks"
	p := v.submit(t, v.get(t, list), "/webhooks", "url", "example.com", "events", "license.created", "headers", "X-Api-Key: sesame")
	assert.Contains(t, p.text(".error"), "Must start with https://")

	p = v.submit(t, p, "/webhooks", "url", endpoint.URL)
	assert.Contains(t, p.text(".secret"), "whsec_")
	assert.NotContains(t, v.get(t, list).html, "whsec_")
	shop.Issue(t, "shop.example.com")
	assert.Equal(t, "sesame", apptest.Await(t, endpoint.Deliveries).Header.Get("X-Api-Key"))
	p = v.awaitText(t, list, "table .badge", "delivering")

	p = v.confirm(t, v.submit(t, p, "/disable"))
	assert.Equal(t, "switched off", p.text("table .badge"))
	asked := v.submit(t, v.submit(t, p, "/enable"), "/delete")
	assert.Equal(t, 1, c.Count(t, "webhooks WHERE NOT disabled"))
	assert.Contains(t, v.confirm(t, asked).text(".notice"), "Deleted the webhook")
	assert.Zero(t, c.Count(t, "webhooks"))
}

func TestAResendSaysWhatItDidAndReplacesTheRetry(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, apptest.Loopback)
	var mended atomic.Bool
	v, shop, endpoint := signedIn(t, c), c.Local(), apptest.Listen(t, func(w http.ResponseWriter, _ *http.Request) {
		if !mended.Load() {
			w.WriteHeader(http.StatusInternalServerError)
		}
	})
	list := "/consumers/" + shop.ID + "/webhooks"
	attempts := list + "/" + c.AddWebhook(t, shop, endpoint, "license.created").ID
	shop.Issue(t, "shop.example.com")
	apptest.Eventually(t, "the retry is put off", func() bool {
		c.Exec(t, `UPDATE webhook_deliveries SET due_at = '2099-01-02 03:04:05Z' WHERE lease IS NULL AND attempts > 0`)
		return c.Count(t, "webhook_deliveries WHERE due_at > '2099-01-01'") == 1
	})
	assert.Contains(t, v.get(t, list).text("table"), "failing Last attempt")
	p := v.get(t, attempts)
	assert.Contains(t, p.text("h1"), endpoint.URL)
	assert.Contains(t, p.text("table"), "Next retry: 2099-01-02 03:04:05 UTC")

	c.Admin.Patch(shop.Path(), `{"active": false}`).Is(t, 200)
	assert.Contains(t, v.submit(t, p, "/resend").text(".notice.bad"), "is locked out")
	c.Admin.Patch(shop.Path(), `{"active": true}`).Is(t, 200)

	mended.Store(true)
	assert.Contains(t, v.submit(t, p, "/resend").text(".notice.good"), "Queued the event again for http")
	assert.Zero(t, c.Count(t, "webhook_deliveries WHERE due_at > '2099-01-01'"))
	assert.NotContains(t, v.awaitText(t, attempts, ".badge", "delivering").html, "Next retry")
}

func TestAVendorSeesAndChangesOnlyItsOwnWebhooks(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, apptest.OwnLoopback)
	shop, endpoint := c.Local(), apptest.Listen(t, nil)
	admins := c.AddWebhook(t, shop, apptest.Endpoint{URL: endpoint.URL + "/hush"}, "plan.deleted")
	token, _ := c.AddToken(t, shop, `{"name": "Ada"}`)
	v, list := signedInWith(t, c, token.Secret), "/consumers/"+shop.ID+"/webhooks"

	p := v.submit(t, v.get(t, list), "/webhooks", "url", endpoint.URL, "events", "license.created")
	assert.Contains(t, p.text(".secret"), "whsec_")
	assert.Contains(t, p.text("nav"), "Webhooks")
	assert.Contains(t, p.text("table"), "added with the token Ada")
	assert.NotContains(t, p.html, "hush")
	assert.Equal(t, http.StatusNotFound, v.get(t, list+"/"+admins.ID).status)
	shop.Issue(t, "shop.example.com")
	v.awaitText(t, list, "table .badge", "delivering")

	c.Admin.Delete(shop.Path()+"/tokens/"+token.ID).Is(t, 204)
	c.Admin.Patch(shop.Path(), `{"abilities": ["licenses:write"]}`).Is(t, 200)
	assert.Equal(t, http.StatusForbidden, signedInWith(t, c, shop.Token).get(t, list).status)
	table := signedIn(t, c).get(t, list).text("table")
	for _, said := range []string{"added by an admin", "has since been revoked", "lacks licenses:read"} {
		assert.Contains(t, table, said)
	}
}
