package dashboard_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"keyward/internal/testkit/apptest"
)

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
