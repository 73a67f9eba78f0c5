package webhook_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/app"
	"keyward/internal/event/webhook"
	"keyward/internal/testkit/apptest"
)

const (
	events   = "/api/events"
	breakers = "/api/admin/breakers"
)

type attempt struct {
	EventID   string `json:"event_id"`
	Attempt   int    `json:"attempt"`
	Delivered bool   `json:"delivered"`
	Status    int    `json:"status"`
	Error     string `json:"error"`
}

// attempts waits until a webhook has n, and returns them, newest first.
func attempts(t *testing.T, c *apptest.Cluster, hook apptest.Webhook, n int) (all []attempt) {
	t.Helper()
	apptest.Eventually(t, "the attempts are recorded", func() bool {
		all = apptest.Data[[]attempt](t, c.Admin.Get(hook.Path+"/attempts"))
		return len(all) >= n
	})
	return all
}

func TestADeliveryVerifiesWithTheSpecificationsLibrary(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, apptest.Loopback)
	shop, endpoint := c.Local(), apptest.Listen(t, nil)
	hook := c.AddWebhook(t, shop, endpoint, "license.created")
	trail := shop.Follow(t, events)
	c.Local().Issue(t, "another-vendor.example.com")
	made := shop.Issue(t, apptest.OrderedDomain)
	want := apptest.OnlyEvent(t, trail, "license.created")
	shop.Delete(made.Path()).Is(t, 204)

	d := apptest.Await(t, endpoint.Deliveries)
	verifier, err := standardwebhooks.NewWebhook(hook.Secret)
	require.NoError(t, err)
	assert.NoError(t, verifier.Verify(d.Body, d.Header))
	assert.Error(t, verifier.Verify(append(d.Body, ' '), d.Header))
	assert.Equal(t, want, d.Event(t))
	assert.Equal(t, want.ID, d.Header.Get("Webhook-Id"))
	c.AwaitCount(t, 0, "webhook_deliveries")
	assert.Equal(t, 1, c.Count(t, "webhook_attempts"), "neither another type nor another consumer's event")
	assert.NotContains(t, string(c.Admin.Get(shop.Path()+"/webhooks").Is(t, 200).Body), hook.Secret)
}

func TestAFailedDeliveryIsRetriedAndCanBeResent(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, apptest.Loopback)
	var calls atomic.Int32
	shop, elsewhere := c.Local(), apptest.Listen(t, nil)
	hook := c.AddWebhook(t, shop, apptest.Listen(t, func(w http.ResponseWriter, r *http.Request) {
		if calls.Add(1) == 1 {
			http.Redirect(w, r, elsewhere.URL, http.StatusTemporaryRedirect)
		}
	}))
	shop.Issue(t, apptest.OrderedDomain)

	id := attempts(t, c, hook, 2)[0].EventID
	assert.Equal(t, 1, c.Count(t, `webhook_attempts WHERE created_at > (SELECT min(created_at) + '2.7s' FROM webhook_attempts)`), "the retry waited")
	c.Admin.Post(hook.Path+"/events/"+id+"/resend", "").Is(t, 202)
	assert.Equal(t, []attempt{
		{id, 1, true, 200, ""}, {id, 2, true, 200, ""}, {id, 1, false, 307, "the endpoint answered 307"},
	}, attempts(t, c, hook, 3))
	assert.Empty(t, elsewhere.Deliveries)

	foreign := apptest.Data[[]apptest.Event](t, c.Local().Get(events))[0]
	c.Admin.Post(hook.Path+"/events/"+foreign.ID+"/resend", "").Fails(t, 404, "not_found")
}

func TestAHangingEndpointDelaysNoOther(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, apptest.Loopback)
	stuck, shop := c.Local(), c.Local()
	hanging := apptest.Listen(t, func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-r.Context().Done():
		case <-t.Context().Done():
		}
	})
	// They share a URL, and so its four deliveries at once.
	for range 6 {
		c.AddWebhook(t, stuck, hanging, "license.created")
	}
	for range 4 {
		stuck.Issue(t, apptest.OrderedDomain)
	}
	apptest.Await(t, hanging.Deliveries)

	healthy := apptest.Listen(t, nil)
	c.AddWebhook(t, shop, healthy)
	shop.Issue(t, apptest.OrderedDomain)
	apptest.Await(t, healthy.Deliveries)
	assert.Zero(t, c.Count(t, "webhook_attempts WHERE status = 0"), "it did not wait for a hanging attempt to time out")
	assert.Less(t, len(hanging.Deliveries), 4)
}

func TestAnEndpointCanPauseItsWebhookAndSwitchItOff(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, apptest.Loopback)
	var status atomic.Int32
	shop, witness := c.Local(), apptest.Listen(t, nil)
	endpoint := apptest.Listen(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(int(status.Load()))
	})
	hook := c.AddWebhook(t, shop, endpoint, "license.created")
	c.AddWebhook(t, shop, witness, "license.created")
	shown := func() apptest.Webhook {
		return apptest.Data[[]apptest.Webhook](t, c.Admin.Get(shop.Path()+"/webhooks"))[0]
	}
	const queued = "webhook_deliveries WHERE webhook_id = $1"

	status.Store(http.StatusTooManyRequests)
	shop.Issue(t, apptest.OrderedDomain)
	resend := hook.Path + "/events/" + attempts(t, c, hook, 1)[0].EventID + "/resend"
	require.NotNil(t, shown().PausedUntil)
	shop.Issue(t, apptest.OrderedDomain)
	apptest.Await(t, witness.Deliveries)
	apptest.Await(t, witness.Deliveries)
	assert.Equal(t, 1, c.Count(t, queued+" AND attempts = 0 AND lease IS NULL", hook.ID), "the pause holds other deliveries back too")

	status.Store(http.StatusGone)
	c.Admin.Patch(hook.Path, `{"active": true}`).Is(t, 200)
	attempts(t, c, hook, 2)
	assert.False(t, shown().Active)
	assert.Equal(t, 1, c.Count(t, "events WHERE type = 'webhook.disabled' AND actor->>'type' = 'system'"))
	missed := shop.Issue(t, apptest.OrderedDomain)
	assert.Zero(t, c.Count(t, queued+" AND event_id IN (SELECT id FROM events WHERE subject_id = $2)", hook.ID, missed.ID),
		"nothing is queued while it is off")
	c.Admin.Post(resend, "").Fails(t, 422, "validation_failed")

	status.Store(http.StatusOK)
	c.Admin.Patch(hook.Path, `{}`).Fails(t, 422, "validation_failed")
	c.Admin.Patch(c.Admin.Path()+"/webhooks/"+hook.ID, `{"active": true}`).Fails(t, 404, "not_found")
	assert.True(t, apptest.Data[apptest.Webhook](t, c.Admin.Patch(hook.Path, `{"active": true}`)).Active)
	assert.Equal(t, 1, c.Count(t, "events WHERE type = 'webhook.enabled'"))
	c.Admin.Post(resend, "").Is(t, 202)
	assert.True(t, attempts(t, c, hook, 3)[0].Delivered)
	assert.Nil(t, shown().PausedUntil, "a success asks for no pause")
}

func TestAWebhooksHeadersAreSentButNeverShown(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, apptest.Loopback)
	shop, endpoint := c.Local(), apptest.Listen(t, nil)
	made := c.Admin.Post(shop.Path()+"/webhooks", `{"url": "`+endpoint.URL+`", "headers": {"x-api-key": "open-sesame"}}`).Is(t, 201)
	assert.Equal(t, []string{"X-Api-Key"}, apptest.Data[apptest.Webhook](t, made).HeaderNames)
	shop.Issue(t, apptest.OrderedDomain)
	assert.Equal(t, "open-sesame", apptest.Await(t, endpoint.Deliveries).Header.Get("X-Api-Key"))
	assert.NotContains(t, string(made.Body)+string(c.Admin.Get(shop.Path()+"/webhooks").Body)+c.Logs(), "open-sesame")
	assert.Equal(t, 1, c.Count(t, "webhooks WHERE position('open-sesame' IN headers) = 0"))
	assert.Contains(t, app.Secrets(), webhook.Headers, "or `keys rotate` would leave them under the old key")
}

func TestLoopbackIsRefusedUnlessAllowed(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop, endpoint := c.Local(), apptest.Listen(t, nil)
	byName := apptest.Endpoint{URL: strings.Replace(endpoint.URL, "127.0.0.1", "localhost", 1)}
	hooks := []apptest.Webhook{c.AddWebhook(t, shop, endpoint, "license.created"), c.AddWebhook(t, shop, byName, "license.created")}
	shop.Issue(t, apptest.OrderedDomain)
	for _, hook := range hooks {
		assert.Contains(t, attempts(t, c, hook, 1)[0].Error, "WEBHOOK_ALLOW")
	}
	assert.Empty(t, endpoint.Deliveries)

	c.Replica.Stop()
	c.AddReplica(apptest.Loopback)
	apptest.Await(t, endpoint.Deliveries)
}

func TestALockedOutConsumersDeliveriesWait(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, apptest.Loopback)
	shop, endpoint := c.Local(), apptest.Listen(t, nil)
	c.AddReplica()
	c.AddWebhook(t, shop, endpoint)
	c.Admin.Patch(shop.Path(), `{"active": false}`).Is(t, 200)
	awaitPoll(t, c)
	assert.Empty(t, endpoint.Deliveries)

	c.Admin.Patch(shop.Path(), `{"active": true}`).Is(t, 200)
	c.AwaitCount(t, 0, "webhook_deliveries")
	assert.Len(t, endpoint.Deliveries, 2, "the events of the lock-out and of its end, once each")
}

// awaitPoll returns once a replica has dealt with a delivery that is newer than all others.
func awaitPoll(t *testing.T, c *apptest.Cluster) {
	t.Helper()
	c.Exec(t, `INSERT INTO webhook_deliveries (webhook_id, event_id) VALUES ('whk_deleted', 'evt_pruned')`)
	c.AwaitCount(t, 0, "webhook_deliveries WHERE webhook_id = 'whk_deleted'")
}

func TestAnAdminsWebhookHearsOfTheServiceButNotOfLicenses(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, apptest.Loopback)
	endpoint := apptest.Listen(t, nil)
	c.AddWebhook(t, c.Admin, endpoint)
	c.Local().Issue(t, apptest.OrderedDomain)
	assert.Equal(t, "consumer.created", apptest.Await(t, endpoint.Deliveries).Event(t).Type)
	c.Admin.Post(breakers+"/statamic/hold", "").Is(t, 200)
	assert.Equal(t, "breaker.held", apptest.Await(t, endpoint.Deliveries).Event(t).Type)
	c.AwaitCount(t, 0, "webhook_deliveries")
	assert.Equal(t, 2, c.Count(t, "webhook_attempts"))
}

func TestABadWebhookNamesItsField(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	path := c.Local().Path() + "/webhooks"
	for _, url := range []string{
		"", "localhost/hook", "ftp://localhost", "https://", "https://me:secret@localhost", "https://localhost:65536",
		"https://localhost:0", `https://localhost/#\u0000`, "https://localhost/" + strings.Repeat("a", 2048),
	} {
		assert.Contains(t, c.Admin.Post(path, fmt.Sprintf(`{"url": "%s"}`, url)).Fails(t, 422, "validation_failed").Errors, "url", url)
	}
	unknown := c.Admin.Post(path, `{"url": "https://localhost", "events": ["license.sold"]}`)
	assert.Contains(t, unknown.Fails(t, 422, "validation_failed").Errors, "events")
	for _, headers := range []string{
		`{"webhook-signature": "hush"}`, `{"Content-Length": "1"}`, `{"HOST": "hush"}`, `{"Transfer-Encoding": "chunked"}`, `{"A": ""}`,
		`{"Authorization: hush": "a"}`, `{"A": "hush\r\nB: c"}`, `{"a": "hush", "A": "hush"}`, `{"A": "` + strings.Repeat("a", 4096) + `"}`,
	} {
		refused := c.Admin.Post(path, `{"url": "https://localhost", "headers": `+headers+`}`)
		assert.Contains(t, refused.Fails(t, 422, "validation_failed").Errors, "headers", headers)
		assert.NotContains(t, string(refused.Body), "hush")
	}
	assert.Zero(t, c.Count(t, "webhooks"))
}
