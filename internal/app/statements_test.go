package app_test

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/api/apitest"
	"keyward/internal/provider/statamicsim"
	"keyward/internal/stripe/stripesim"
	"keyward/internal/testkit/apptest"
)

const installation = `{"consumer": "{consumer}", "key": "seated-key", "fingerprint": "new"}`

var stripeAccount = stripesim.Account{Secret: "whsec_pinned", Livemode: true}

// pinned is what each route sends to Postgres for a cached token, BEGIN and
// COMMIT included. The rows run in order, so deletes come last.
var pinned = []struct {
	caller, route, body string
	statements          int
}{
	{"local", "GET /api/licenses", "", 1},
	{"local", "POST /api/licenses", `{"name": "New", "domain": "new.example.com"}`, 4},
	{"local", "GET /api/licenses/{license}", "", 1},
	{"local", "PATCH /api/licenses/{license}", `{"domain": "moved.example.com"}`, 5},
	{"local", "POST /api/plans", `{"code": "pro", "name": "Pro", "duration": "P1Y", "meters": {"calls": {"limit": 9}}, "trial": true}`, 4},
	{"local", "GET /api/plans", "", 1},
	{"local", "GET /api/plans/{plan}", "", 1},
	{"local", "PATCH /api/plans/{plan}", `{"grace": "P1D"}`, 5},
	{"local", "POST /api/licenses", `{"name": "New", "plan": "pro"}`, 5},
	{"local", "PATCH /api/licenses/{license}", `{"plan": "pro", "restart_dates": true}`, 6},
	{"local", "GET /api/licenses?plan=pro", "", 2},
	{"local", "POST /api/licenses/{license}/renew", "{}", 5},
	{"local", "POST /api/licenses/{license}/usage", `{"meter": "calls", "amount": 1}`, 4},
	{"local", "POST /api/licenses/{license}/top-up", `{"meter": "calls", "amount": 1}`, 5},
	{"local", "GET /api/licenses/{license}/outstanding-certificates", "", 2},
	{"local", "DELETE /api/licenses/{license}/outstanding-certificates", "", 4},
	{"local", "PATCH /api/licenses/{license}", `{"email": "ada@example.com"}`, 5},
	{"local", "POST /api/licenses/{license}/send-key", "", 5},
	{"local", "POST /api/licenses/{license}/suspend", "", 5},
	{"local", "POST /api/licenses/{license}/reinstate", "", 5},
	{"local", "POST /api/licenses/{license}/rotate", "", 6},
	{"local", "POST /api/licenses/{license}/activations", `{"fingerprint": "new"}`, 5},
	{"local", "GET /api/licenses/{license}/payments", "", 2},
	{"local", "GET /api/licenses/{license}/activations", "", 2},
	{"local", "DELETE /api/licenses/{license}/activations/{id}", "", 4},
	{"local", "POST /api/licenses/{license}/activations", `{"fingerprint": "newer"}`, 5},
	{"local", "PATCH /api/licenses/{license}", `{"max_activations": 1}`, 7}, // frees the surplus seats
	{"local", "DELETE /api/licenses/{license}", "", 5},
	{"local", "DELETE /api/plans/{plan}", "", 4},
	{"local", "POST /api/imports", `{"licenses": [{"key": "moved-1", "plan": "pro", "activations": [{"fingerprint": "pc"}]}, {"key": "moved-2"}]}`, 13},
	{"local", "POST /api/payments", `{"id": "pay-1", "reference": "sub-1", "plan": "pro", "email": "ann@example.com"}`, 11},
	{"local", "POST /api/payments", `{"id": "pay-1", "reference": "sub-1", "plan": "pro", "email": "ann@example.com"}`, 6},
	{"local", "POST /api/payments", `{"id": "pay-2", "reference": "sub-1", "plan": "pro", "email": "ann@example.com"}`, 12},
	{"local", "POST /api/payments/{payment}/refund", "", 10},
	{"local", "GET /api/events", "", 2},
	{"local", "GET /api/me", "", 0},

	{"managed", "GET /api/webhooks", "", 2},
	{"managed", "GET /api/webhooks/{webhook_id}/attempts", "", 2},
	{"managed", "POST /api/webhooks/{webhook_id}/events/{event_id}/resend", "", 4},
	{"managed", "POST /api/webhooks", `{"url": "{endpoint}", "events": ["license.rotated"]}`, 6},
	{"managed", "PATCH /api/webhooks/{webhook_id}", `{"active": false}`, 5},
	{"managed", "DELETE /api/webhooks/{webhook_id}", "", 4},

	{"local", "PUT /api/stripe", `{"signing_secret": "` + stripeAccount.Secret + `"}`, 5},
	{"local", "GET /api/stripe", "", 1},
	{"local", "POST /api/stripe/{consumer}", string(stripeAccount.CheckoutCompleted(stripesim.Checkout{ID: "cs_1", Plan: "pro", Email: "a@example.com"})), 17},
	{"local", "POST /api/stripe/{consumer}", `{"id": "evt_1", "type": "invoice.paid", "livemode": true, "data": {"object": {"id": "in_1"}}}`, 12}, // kept
	{"local", "GET /api/stripe/events", "", 1},
	{"local", "POST /api/stripe/events/{event_id}/apply", `{"plan": "pro", "email": "a@example.com"}`, 17},
	{"local", "DELETE /api/stripe/events/{event_id}", "", 3},
	{"local", "DELETE /api/stripe", "", 4},

	{"empty", "GET /api/export", "", 5}, // and two for each 500 licenses, and one for each 500 entries of history

	{"statamic", "GET /api/licenses", "", 1}, // its tags
	{"statamic", "GET /api/licenses", "", 0},
	{"statamic", "GET /api/licenses/{license}", "", 0},
	{"statamic", "POST /api/licenses", `{"name": "New", "domain": "new.example.com"}`, 12},
	{"statamic", "PATCH /api/licenses/{license}", `{"domain": "moved.example.com"}`, 15},
	{"statamic", "PATCH /api/licenses/{license}", `{"reference": "client-1"}`, 5},
	{"statamic", "GET /api/inventory", "", 1},
	{"statamic", "DELETE /api/licenses/{license}", "", 10},
	{"statamic", "GET /api/operations", "", 1},
	{"statamic", "GET /api/operations/{id}", "", 1},
	{"statamic", "POST /api/operations/{id}/cancel", "", 5},

	{"admin", "GET /api/consumers", "", 2},
	{"admin", "POST /api/consumers", `{"name": "New"}`, 6},
	{"admin", "GET /api/consumers/{id}", "", 1},
	{"admin", "PATCH /api/consumers/{id}", `{"abilities": ["licenses:read"]}`, 9},
	{"admin", "GET /api/consumers/{id}/tokens", "", 2},
	{"admin", "POST /api/consumers/{id}/tokens", "{}", 4},
	{"admin", "DELETE /api/consumers/{id}/tokens/{token_id}", "", 6},
	{"admin", "GET /api/consumers/{id}/webhooks", "", 2},
	{"admin", "GET /api/consumers/{id}/webhooks/{webhook_id}/attempts", "", 2},
	{"admin", "POST /api/consumers/{id}/webhooks/{webhook_id}/events/{event_id}/resend", "", 4},
	{"admin", "POST /api/consumers/{id}/webhooks", `{"url": "{endpoint}", "events": ["license.rotated"]}`, 4},
	{"admin", "PATCH /api/consumers/{id}/webhooks/{webhook_id}", `{"active": false}`, 5},
	{"admin", "DELETE /api/consumers/{id}/webhooks/{webhook_id}", "", 4},
	{"admin", "GET /api/consumers/{id}/signing-keys", "", 1},
	{"admin", "POST /api/consumers/{id}/signing-keys/rotate", "", 10},
	{"admin", "DELETE /api/consumers/{id}/signing-keys/{kid}", "", 9},
	{"admin", "DELETE /api/consumers/{id}", "", 9},
	{"admin", "GET /api/admin/events", "", 2},
	{"admin", "GET /api/admin/requests", "", 1},
	{"admin", "GET /api/admin/operations", "", 1},
	{"admin", "POST /api/admin/operations/{id}/settle", `{"status": "failed"}`, 6},
	{"admin", "GET /api/admin/duplicates", "", 1},
	{"admin", "POST /api/consumers/{id}/check", "", 3},
	{"admin", "GET /api/consumers/{id}/provider-settings", "", 2},
	{"admin", "PUT /api/consumers/{id}/provider-settings", `{"rate": 5}`, 6},
	{"admin", "POST /api/consumers/{id}/breaker/hold", "", 6},
	{"admin", "POST /api/consumers/{id}/breaker/reset", "", 6},
	{"admin", "GET /api/admin/breakers", "", 0},
	{"admin", "POST /api/admin/breakers/{provider}/hold", "", 4},
	{"admin", "POST /api/admin/breakers/{provider}/reset", "", 4},
	{"admin", "POST /api/admin/signing-keys/rotate", "", 10},

	{"local", "POST /api/activate", installation, 7},
	{"local", "POST /api/heartbeat", installation, 2},
	{"local", "POST /api/trials", `{"consumer": "{consumer}", "plan": "pro", "fingerprint": "new"}`, 11},
	{"local", "POST /api/validate", installation, 1},
	{"local", "POST /api/certificate", installation, 2},
	{"local", "POST /api/deactivate", installation, 6},
	{"local", "GET /.well-known/jwks.json", "", 1},
	{"local", "OPTIONS /api/heartbeat", "", 0},
	{"local", "POST /api/recover", `{"consumer": "{consumer}", "email": "ada@example.com"}`, 4},
	{"local", "OPTIONS /api/recover", "", 0},
	{"local", "OPTIONS /api/trials", "", 0},
	{"local", "OPTIONS /api/activate", "", 0},
	{"local", "OPTIONS /api/validate", "", 0},
	{"local", "OPTIONS /api/certificate", "", 0},
	{"local", "OPTIONS /api/deactivate", "", 0},

	{"admin", "GET /healthz", "", 0},
	{"admin", "GET /readyz", "", 1},
	{"admin", "GET /openapi.yaml", "", 0},
	{"admin", "GET /docs", "", 0},
}

func TestEveryRouteHasAPinnedStatementCount(t *testing.T) {
	t.Parallel()
	var routes []string
	for _, pin := range pinned {
		routes = append(routes, pin.route)
	}
	assert.Subset(t, routes, apitest.Routes())
}

func TestStatementCountsDoNotGrowWithTheData(t *testing.T) {
	t.Parallel()
	for _, rows := range []int{20, 2000} {
		t.Run(strconv.Itoa(rows), func(t *testing.T) {
			t.Parallel()
			c := apptest.Start(t, "SMTP_URL="+apptest.Mailbox(t).URL())
			callers := map[string]apptest.Consumer{"local": c.Mailer(), "statamic": c.Statamic(), "admin": c.Admin}
			managed := c.Local()
			token, _ := c.AddToken(t, managed, "{}")
			endpoint := apptest.Listen(t, nil)
			hook := c.AddWebhook(t, managed, endpoint, "license.rotated")
			license := map[string]string{}
			for name, caller := range callers {
				license[name] = caller.Issue(t, "shop.example.com").ID
			}
			callers["managed"] = managed
			ownHook := managed.AddOwnWebhook(t, endpoint, "license.rotated")
			callers["empty"] = c.Local()
			callers["empty"].Get("/api/me").Is(t, 200)
			callers["local"].Post(licenses, `{"name": "Seated", "key": "seated-key", "max_activations": 5000}`).Is(t, 201)
			callers["local"].Post("/api/plans", `{"code": "spare", "name": "Spare"}`).Is(t, 201)
			fill(t, c, rows, callers["local"], callers["statamic"], managed)

			// A consumer's keys are made on their first use.
			apptest.PublicKeys(t, c, callers["local"].ID)
			apptest.PublicKeys(t, c, c.Admin.ID)
			kid := slices.Collect(maps.Keys(apptest.PublicKeys(t, c, managed.ID)))[0]

			outside := callers["statamic"].ID
			for _, pin := range pinned {
				route := strings.NewReplacer("{license}", license[pin.caller], "{id}/settle", "op_1/settle", "{provider}", "statamic",
					"stripe/{consumer}", "stripe/"+callers["local"].ID,
					"{id}/signing-keys/rotate", managed.ID+"/signing-keys/rotate?force=true", "{kid}", kid+"?force=true", jwks, jwks+"?consumer="+callers["local"].ID,
					"{id}/check", outside+"/check", "{id}/provider-", outside+"/provider-", "{id}/breaker", outside+"/breaker",
					"/api/operations/{id}", "/api/operations/op_2", "{id}", managed.ID, "{token_id}", token.ID,
					"DELETE /api/plans/{plan}", "DELETE /api/plans/spare", "{plan}", "pro", "{payment}", "pay-2", "{webhook_id}", hook.ID, "{event_id}", "evt_1",
					"/api/webhooks/{webhook_id}", ownHook.Path).Replace(pin.route)
				method, path, _ := strings.Cut(route, " ")
				body := strings.NewReplacer("{consumer}", callers[pin.caller].ID, "{endpoint}", endpoint.URL).Replace(pin.body)
				var answer apptest.Answer
				caller := callers[pin.caller].With("Stripe-Signature", stripeAccount.Signature(stripesim.Event(body), time.Now()))
				sql := c.Replica.Statements(func() { answer = caller.Do(method, path, body) })
				require.NoError(t, answer.Err)
				require.Less(t, answer.Status, 300, "%s: %s", pin.route, answer.Body)
				assert.Len(t, sql, pin.statements, "%s as %s", pin.route, pin.caller)
			}
		})
	}
}

func TestAKeyCostsThreeStatementsAndAReplayOne(t *testing.T) {
	t.Parallel()
	apptest.OnBothProviders(t, func(t *testing.T, c *apptest.Cluster, newConsumer func() apptest.Consumer) {
		shop := newConsumer()
		first, second := shop.Issue(t, "first.example.com"), shop.Issue(t, "second.example.com")
		cost := func(client apptest.Client, method, path, name string) int {
			var answer apptest.Answer
			body := `{"name": "New", "domain": "` + name + `.example.com"}`
			if method == "DELETE" {
				body = ""
			}
			sql := c.Replica.Statements(func() { answer = client.Do(method, path, body) })
			require.NoError(t, answer.Err)
			require.Less(t, answer.Status, 300, "%s", answer.Body)
			return len(sql)
		}
		for _, w := range []struct{ method, plainPath, keyedPath string }{
			{"POST", licenses, licenses}, {"PATCH", first.Path(), second.Path()}, {"DELETE", first.Path(), second.Path()},
		} {
			plain, keyed := cost(shop.Client, w.method, w.plainPath, w.method), shop.Keyed(w.method)
			assert.Equal(t, plain+3, cost(keyed, w.method, w.keyedPath, w.method+"-keyed"), w.method)
			assert.Equal(t, 1, cost(keyed, w.method, w.keyedPath, w.method+"-keyed"), w.method)
		}
	})
}

func TestATokenCostsOneStatementOnItsFirstUse(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	list := func() { c.Admin.Get(consumers).Is(t, 200) }

	assert.Len(t, c.Replica.Statements(list), 3)
	assert.Len(t, c.Replica.Statements(list), 2)
}

// fill adds n of everything that a route can list.
func fill(t *testing.T, c *apptest.Cluster, n int, local, outside, managed apptest.Consumer) {
	t.Helper()
	c.Exec(t, `
		WITH n AS (SELECT generate_series(1, $1::int) AS i),
		c AS (INSERT INTO consumers (id, name, provider, account, abilities, rate_limit_per_minute)
			SELECT 'con_' || i, 'Consumer ' || i, 'local', 'local:' || i, '{}', 1 FROM n),
		l AS (INSERT INTO licenses (id, consumer_id, key, name, domains)
			SELECT 'lic_' || i, $2, md5(i::text), 'License', ARRAY[i || '.example.com'] FROM n),
		a AS (INSERT INTO activations (license_id, fingerprint, id, domain, label, created_at)
			SELECT id, i::text, 'act_' || id || i, '', '', now() FROM n, licenses WHERE consumer_id = $2),
		t AS (INSERT INTO tokens (id, consumer_id, hash, name, abilities)
			SELECT 'tok_' || i, $3, sha256(i::text::bytea), 'Token', '{licenses:write}' FROM n),
		e AS (INSERT INTO events (id, type, consumer_id, subject_id, actor, details)
			SELECT 'evt_' || i, 'license.created', CASE i WHEN 1 THEN $3 ELSE $2 END, 'lic_' || i, '{"type": "system"}', '{}' FROM n),
		w AS (INSERT INTO webhook_attempts (id, webhook_id, event_id, event_type, attempt, status, error, duration)
			SELECT 'att_' || id || i, id, 'evt_' || i, 'license.created', 1, 200, '', '1ms' FROM n, webhooks),
		o AS (INSERT INTO operations (id, consumer_id, account, kind, async, idempotency_key, change, domain, license_id, state, lease, due_at)
			SELECT 'op_' || i, $4, '', 'create', true, '', '{}', '', '', CASE i WHEN 2 THEN 'checking' ELSE 'needs_review' END, '', 'infinity' FROM n)
		INSERT INTO requests (id, at, duration_us, provider_us, status, method, route, consumer_id, code)
			SELECT gen_random_uuid(), now(), 1, 0, 200, 'GET', '/api/me', $2, '' FROM n`, n, local.ID, managed.ID, outside.ID)

	sites := make([]statamicsim.Site, n)
	for i := range sites {
		sites[i] = statamicsim.Site{Name: "Site", Domains: []string{fmt.Sprintf("%d.example.com", i)}}
	}
	c.Sim.Add(outside.Account, sites...)
}
