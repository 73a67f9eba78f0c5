package webhook_test

import (
	"net/http"
	"sync"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/event/webhook"
	"keyward/internal/testkit/apptest"
)

const own = "/api/webhooks"

// ownAttempts waits until a consumer's own webhook has n attempts, and returns them, newest first.
func ownAttempts(t *testing.T, owner apptest.Consumer, hook apptest.Webhook, n int) (all []attempt) {
	t.Helper()
	apptest.Eventually(t, "the attempts are recorded", func() bool {
		all = apptest.Data[[]attempt](t, owner.Get(hook.Path+"/attempts"))
		return len(all) >= n
	})
	return all
}

func TestAVendorManagesItsOwnWebhook(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, apptest.OwnLoopback)
	shop, endpoint := c.Local(), apptest.Listen(t, nil)
	hook := shop.AddOwnWebhook(t, endpoint, "license.created")
	assert.Equal(t, apptest.Data[[]apptest.Token](t, c.Admin.Get(shop.Path()+"/tokens"))[0].ID, hook.TokenID)
	shop.Issue(t, apptest.OrderedDomain)

	d := apptest.Await(t, endpoint.Deliveries)
	verifier, err := standardwebhooks.NewWebhook(hook.Secret)
	require.NoError(t, err)
	assert.NoError(t, verifier.Verify(d.Body, d.Header))
	id := ownAttempts(t, shop, hook, 1)[0].EventID
	shop.Post(hook.Path+"/events/"+id+"/resend", "").Is(t, 202)
	assert.Equal(t, id, apptest.Await(t, endpoint.Deliveries).Event(t).ID)
	foreign := apptest.Data[[]apptest.Event](t, c.Local().Get(events))[0]
	shop.Post(hook.Path+"/events/"+foreign.ID+"/resend", "").Fails(t, 404, "not_found")

	assert.False(t, apptest.Data[apptest.Webhook](t, shop.Patch(hook.Path, `{"active": false}`)).Active)
	assert.Len(t, apptest.Data[[]apptest.Webhook](t, c.Admin.Get(shop.Path()+"/webhooks")), 1, "an admin sees it too")
	shop.Delete(hook.Path).Is(t, 204)
	assert.Empty(t, apptest.Data[[]apptest.Webhook](t, shop.Get(own)))
}

func TestAVendorFindsNeitherAnAdminsWebhookNorAnotherVendors(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop, endpoint := c.Local(), apptest.Listen(t, nil)
	hidden := []apptest.Webhook{c.AddWebhook(t, shop, endpoint, "plan.deleted"), c.Local().AddOwnWebhook(t, endpoint, "plan.deleted")}
	event := apptest.Data[[]apptest.Event](t, shop.Get(events))[0]

	assert.JSONEq(t, `{"data": [], "meta": {"page": 1, "per_page": 100, "total": 0}}`, string(shop.Get(own).Body))
	for _, hook := range hidden {
		path := own + "/" + hook.ID
		shop.Get(path+"/attempts").Fails(t, 404, "not_found")
		shop.Post(path+"/events/"+event.ID+"/resend", "").Fails(t, 404, "not_found")
		shop.Patch(path, `{"active": false}`).Fails(t, 404, "not_found")
		shop.Delete(path).Fails(t, 404, "not_found")
	}
	assert.Equal(t, 2, c.Count(t, "webhooks WHERE NOT disabled"))
}

func TestAnOwnWebhookGetsOnlyWhatItsConsumerMayRead(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, apptest.OwnLoopback)
	shop, endpoint := c.Local(), apptest.Listen(t, nil)
	c.Admin.AddOwnWebhook(t, endpoint, "breaker.held", "consumer.created")
	c.Admin.Post(breakers+"/statamic/hold", "").Is(t, 200)
	c.Local()

	hook := shop.AddOwnWebhook(t, endpoint, "license.created")
	c.Admin.Patch(shop.Path(), `{"abilities": ["licenses:write"]}`).Is(t, 200)
	shop.Issue(t, apptest.OrderedDomain)
	awaitPoll(t, c)
	assert.Empty(t, endpoint.Deliveries)
	event := apptest.Data[[]apptest.Event](t, c.Admin.Get("/api/admin/events?type=license.created"))[0]
	resend := shop.Path() + "/webhooks/" + hook.ID + "/events/" + event.ID + "/resend"
	c.Admin.Post(resend, "").Fails(t, 422, "validation_failed")

	c.AddToken(t, shop, `{"abilities": ["licenses:read"]}`)
	assert.Equal(t, event.ID, apptest.Await(t, endpoint.Deliveries).Event(t).ID, "the delivery was held")
	c.Admin.Delete(shop.Path()+"/tokens/"+hook.TokenID).Is(t, 204)
	c.Admin.Post(resend, "").Is(t, 202)
	assert.Equal(t, event.ID, apptest.Await(t, endpoint.Deliveries).Event(t).ID, "the webhook outlives its token")
}

func TestAnOwnWebhookCannotReachWhatOnlyAnAdminsMay(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, apptest.Loopback)
	shop, endpoint := c.Local(), apptest.Listen(t, nil)
	// The admin's delivery leaves an open connection, which the vendor's must not use.
	admins := c.AddWebhook(t, shop, endpoint, "license.created")
	made := shop.Issue(t, apptest.OrderedDomain)
	attempts(t, c, admins, 1)

	hook := shop.AddOwnWebhook(t, endpoint, "license.deleted")
	shop.Delete(made.Path()).Is(t, 204)
	assert.Contains(t, ownAttempts(t, shop, hook, 1)[0].Error, "WEBHOOK_ALLOW_OWN")
	assert.Len(t, endpoint.Deliveries, 1)
	assert.Zero(t, c.Count(t, "webhook_attempts WHERE webhook_id = $1 AND duration > '0'", hook.ID))
}

func TestAVendorCannotUseUpTheLimitOfAnothersURL(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, apptest.OwnLoopback)
	stuck, shop := c.Local(), c.Local()
	shared := apptest.Listen(t, func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-r.Context().Done():
		case <-t.Context().Done():
		}
	})
	for range 4 {
		stuck.AddOwnWebhook(t, shared, "license.created")
	}
	stuck.Issue(t, apptest.OrderedDomain)
	for range 4 {
		apptest.Await(t, shared.Deliveries)
	}

	shop.AddOwnWebhook(t, shared, "license.created")
	shop.Issue(t, apptest.OrderedDomain)
	apptest.Await(t, shared.Deliveries)
	assert.Zero(t, c.Count(t, "webhook_attempts"), "it did not wait for a hanging attempt to time out")
}

func TestConcurrentAdditionsStopAtTheLimit(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop, endpoint := c.Local(), apptest.Listen(t, nil)
	c.AddWebhook(t, shop, endpoint, "plan.deleted")
	body := `{"url": "` + endpoint.URL + `", "events": ["plan.deleted"]}`
	var adding sync.WaitGroup
	for range 2 * webhook.MaxOwn {
		adding.Go(func() { shop.Post(own, body) })
	}
	adding.Wait()

	assert.Len(t, apptest.Data[[]apptest.Webhook](t, shop.Get(own)), webhook.MaxOwn)
	shop.Post(own, body).Fails(t, 409, "quota_exceeded")
	c.AddWebhook(t, shop, endpoint, "plan.deleted")
	c.Local().AddOwnWebhook(t, endpoint, "plan.deleted")
}
