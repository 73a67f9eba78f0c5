package dashboard_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/provider/statamicsim"
	"keyward/internal/testkit/apptest"
)

// markup would make an <em>, which no page has, in a title, an attribute or text.
const markup = `</title>"><em>R&amp;D</em>`

// The steps share one browser, which is slow to start, and run in order.
func TestAnAdminInChromium(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, reconcileSoon)
	a := admin{browser: startBrowser(t), c: c, root: c.Replica.URL + "/admin"}
	token, _ := c.AddToken(t, c.Admin, `{"name": "browser"}`)

	a.open(t, a.root)
	require.Equal(t, "Sign in", a.text(t, "h1"))
	a.signIn(t, token.Secret)
	require.Equal(t, "Everything is healthy", a.text(t, "h1"))
	assert.Empty(t, evaluate[string](t, a.browser, "document.cookie"))

	a.holdsAndResets(t)
	a.isSafeFromAnotherOrigin(t)

	c.Admin.Delete(c.Admin.Path()+"/tokens/"+token.ID).Is(t, http.StatusNoContent)
	a.open(t, a.root+"/consumers")
	require.Equal(t, "Sign in", a.text(t, "h1"), "revoking the token ends the session")

	a.signIn(t, c.Admin.Token)
	a.triesTheReference(t)
	a.seesMarkupAsText(t)

	assert.Empty(t, a.blocked())
	evaluate[bool](t, a.browser, `document.body.setAttribute("style", "color: red"), true`)
	apptest.Eventually(t, "the policy refuses an inline style", func() bool { return len(a.blocked()) > 0 })
}

type admin struct {
	*browser
	c    *apptest.Cluster
	root string
}

func (a admin) signIn(t *testing.T, token string) {
	t.Helper()
	a.fill(t, "[name=token]", token)
	require.Equal(t, http.StatusOK, a.press(t, ".primary"))
}

func (a admin) holdsAndResets(t *testing.T) {
	t.Helper()
	shop := a.c.Statamic()
	a.press(t, "[action$='statamic/hold'] button")
	a.press(t, "[name=confirmed]")
	assert.Equal(t, "An admin has stopped all calls to Statamic", a.text(t, "h1"))
	shop.Get("/api/licenses").Fails(t, http.StatusGatewayTimeout, "provider_unavailable")

	a.press(t, "[action$='statamic/reset'] button")
	assert.Equal(t, "closed", a.text(t, ".pair .badge"))
	shop.Issue(t, "example.com")
}

// Another port is the same site, so the browser does send the session's cookie.
func (a admin) isSafeFromAnotherOrigin(t *testing.T) {
	t.Helper()
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!DOCTYPE html><form method="post" action="%s/breakers/statamic/hold"><button>Go</button></form>`, a.root)
	}))
	defer other.Close()
	a.open(t, other.URL)
	assert.Equal(t, http.StatusForbidden, a.press(t, "button"))
	assert.NotContains(t, string(a.c.Admin.Get("/api/admin/breakers").Is(t, http.StatusOK).Body), "held")
}

func (a admin) seesMarkupAsText(t *testing.T) {
	t.Helper()
	shows := func(path string, names ...string) {
		t.Helper()
		a.open(t, a.root+path)
		for _, name := range names {
			assert.Contains(t, a.text(t, "body"), name+markup, path)
		}
		assert.Zero(t, evaluate[int](t, a.browser, `document.querySelectorAll("em").length`), path)
	}

	a.open(t, a.root+"/consumers")
	a.fill(t, "#new [name=name]", "consumer"+markup)
	require.NoError(t, chromedp.Do(a.ctx, chromedp.Click(chromedp.CSS(`[value="consumers:manage"]`))))
	require.Equal(t, http.StatusOK, a.press(t, "#new .primary"))
	first := a.text(t, ".secret")
	path := strings.TrimPrefix(evaluate[string](t, a.browser, "location.href"), a.root)
	assert.Equal(t, "consumer"+markup+" · Keyward", evaluate[string](t, a.browser, "document.title"))
	assert.Equal(t, "consumer"+markup, evaluate[string](t, a.browser, `document.querySelector("[name=name]").value`))

	a.fill(t, "[action$=tokens] [name=name]", "token"+markup)
	require.Equal(t, http.StatusOK, a.press(t, "[action$=tokens] button"))
	made := a.c.Client(a.text(t, ".secret")).Create(t, fmt.Sprintf(`{"name": %q, "domain": "example.org"}`, "license"+markup))

	shows("/consumers", "consumer")
	shows(path, "consumer", "token")
	shows(path+"/licenses", "consumer", "license")
	shows(path+"/licenses/"+made.ID, "consumer", "license", "token")
	shows("/events", "consumer", "token", "license")

	a.press(t, ".who button")
	a.signIn(t, first)
	shows("/requests", "consumer")

	a.c.Client(first).Delete(made.Path()).Is(t, http.StatusNoContent)
	a.c.Admin.Patch("/api"+path, `{"provider": {"name": "statamic", "token": "failing"}}`).Is(t, http.StatusOK)
	a.c.Sim.SetFaults(func(statamicsim.Request) statamicsim.Fault { return statamicsim.Fault{Status: 500} })
	touchy := a.c.AddReplica("BREAKER_MIN_CALLS=1", "BREAKER_OPEN_FOR=1h")
	a.c.Client(first).On(touchy).Get("/api/licenses")
	apptest.Eventually(t, "the account's breaker opens", func() bool {
		return strings.Contains(string(a.c.Admin.Get("/api/admin/breakers").Body), `"open"`)
	})
	shows("")
	assert.Contains(t, a.text(t, ".pair"), "consumer"+markup)
}
