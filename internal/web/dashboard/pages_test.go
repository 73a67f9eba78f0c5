package dashboard_test

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/go-chi/chi/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/testkit/apptest"
	"keyward/internal/web/dashboard"
)

// guarded visits each route that is not public, with id as every parameter.
func guarded(t *testing.T, id string, visit func(method, path string)) {
	t.Helper()
	fill := strings.NewReplacer("{id}", id, "{token_id}", id, "{webhook_id}", id, "{provider}", id)
	require.NoError(t, chi.Walk(dashboard.New(dashboard.Deps{}).(chi.Routes),
		func(method, route string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
			if route != "/login" && route != "/logout" && route != "/app.css" {
				visit(method, fill.Replace(route))
			}
			return nil
		}))
}

func TestEveryPageNeedsASession(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	stranger, left, garbled := newVisitor(t, c), signedIn(t, c), newVisitor(t, c)
	left.do(t, http.MethodPost, "/logout", nil)
	root, err := url.Parse(garbled.root)
	require.NoError(t, err)

	guarded(t, c.Admin.ID, func(method, path string) {
		garbled.http.Jar.SetCookies(root, []*http.Cookie{{Name: "keyward_session", Value: "nonsense", Path: "/admin"}})
		for _, v := range []visitor{stranger, left, garbled} {
			assert.Equal(t, "/admin/login", v.do(t, method, path, nil).location, "%s %s", method, path)
		}
	})
}

func TestOnlyAnAdminSignsIn(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	for token, status := range map[string]int{c.Local().Token: 403, "kw_unknown": 401, "": 401} {
		v := newVisitor(t, c)
		refusal := v.signIn(t, token)
		assert.Equal(t, status, refusal.status)
		assert.Contains(t, refusal.html, "Not signed in")
		assert.Equal(t, "/admin/login", v.get(t, "").location)
	}
}

func TestBadInputIsNeverAServerError(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	v, shop := signedIn(t, c), c.Local()
	filters := strings.Fields("window route from tokens webhooks domain q status cursor consumer_id request_id subject_id type")
	fields := strings.Fields("name abilities provider provider_token rate_limit_per_minute expires_at status key event_id")

	for _, bad := range []string{"nonsense", "\x00\xff", "-1", "99999999999", "9223372036854775807"} {
		guarded(t, shop.ID, func(method, path string) {
			if method == http.MethodGet {
				for _, name := range filters {
					assert.Less(t, v.get(t, path+"?"+url.Values{name: {bad}}.Encode()).status, 500, "%s with %s=%q", path, name, bad)
				}
			} else if !strings.HasSuffix(path, "/delete") {
				for _, name := range fields {
					form := url.Values{"name": {"fine"}, "provider": {"local"}, "rate_limit_per_minute": {"60"}}
					if strings.HasSuffix(path, shop.ID) {
						form.Set("revision", revision(t, v, shop))
					}
					form.Set(name, bad)
					assert.Less(t, v.do(t, method, path, form).status, 500, "%s with %s=%q", path, name, bad)
				}
			}
		})
		guarded(t, url.PathEscape(bad), func(method, path string) {
			assert.Less(t, v.do(t, method, path, nil).status, 500, "%s %s", method, path)
		})
	}
}

func revision(t *testing.T, v visitor, of apptest.Consumer) string {
	t.Helper()
	return regexp.MustCompile(`name="revision" value="(\d+)"`).FindStringSubmatch(v.get(t, "/consumers/"+of.ID).html)[1]
}

func TestAnOldFormCannotUndoALockOut(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	v, shop := signedIn(t, c), c.Local()
	form := url.Values{
		"name": {"Renamed"}, "provider": {"local"}, "abilities": shop.Abilities, "rate_limit_per_minute": {"60"},
		"active": {"on"}, "revision": {revision(t, v, shop)},
	}
	c.Admin.Patch(shop.Path(), `{"active": false}`).Is(t, http.StatusOK)

	assert.Contains(t, v.do(t, http.MethodPost, "/consumers/"+shop.ID, form).html, "has changed")
	assert.False(t, apptest.Data[apptest.Consumer](t, c.Admin.Get(shop.Path())).Active)

	form.Set("revision", revision(t, v, shop))
	require.Equal(t, http.StatusSeeOther, v.do(t, http.MethodPost, "/consumers/"+shop.ID, form).status)
	assert.Equal(t, "Renamed", apptest.Data[apptest.Consumer](t, shop.Get("/api/me")).Name)
}

func TestTheOverviewSaysWhoseFaultItIs(t *testing.T) {
	t.Parallel()
	for headline, cause := range map[string]func(*apptest.Cluster){
		"Statamic is not answering": func(c *apptest.Cluster) {
			c.Provider.Cut()
			c.Statamic().Get("/api/licenses")
			c.Statamic().Get("/api/licenses")
		},
		"Postgres is down":       func(c *apptest.Cluster) { c.Postgres.Cut() },
		"Redis is down":          func(c *apptest.Cluster) { c.Redis.Cut() },
		"Redis is out of memory": func(c *apptest.Cluster) { c.KV.ConfigSet(t.Context(), "maxmemory", "1") },
	} {
		t.Run(headline, func(t *testing.T) {
			t.Parallel()
			c := apptest.Start(t, "BREAKER_FAILURES=2", "PROVIDER_ATTEMPTS=1")
			v := signedIn(t, c)
			awaitHeadline := func(text string) {
				apptest.Eventually(t, "the overview says: "+text, func() bool { return strings.Contains(v.get(t, "").html, "<h1>"+text+"</h1>") })
			}
			awaitHeadline("Everything is healthy")
			cause(c)
			awaitHeadline(headline)
		})
	}
}

func TestTheOverviewNeverReadsTheRequestLog(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	v := signedIn(t, c)
	c.Local().Issue(t, "example.com")
	apptest.Eventually(t, "the request is charted", func() bool { return strings.Contains(v.get(t, "").html, "POST /api/licenses") })

	sql := strings.Join(c.Replica.Statements(func() { v.get(t, ""); v.get(t, "?window=24h&route=POST+/api/licenses") }), "\n")
	assert.Contains(t, sql, "FROM traffic")
	// traffic has a column of that name.
	assert.NotRegexp(t, `\brequests\b`, strings.ReplaceAll(sql, "route, requests,", ""))
}
