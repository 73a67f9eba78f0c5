package dashboard_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/testkit/apptest"
)

func (v visitor) setSession(t *testing.T, value string) {
	t.Helper()
	root, err := url.Parse(v.root)
	require.NoError(t, err)
	v.http.Jar.SetCookies(root, []*http.Cookie{{Name: "keyward_session", Value: value, Path: "/admin"}})
}

func (v visitor) session(t *testing.T) string {
	t.Helper()
	root, err := url.Parse(v.root)
	require.NoError(t, err)
	return v.http.Jar.Cookies(root)[0].Value
}

func TestOnlyALiveTokenSignsIn(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	for _, token := range []string{"kw_unknown", ""} {
		v := newVisitor(t, c)
		refusal := v.signIn(t, token)
		assert.Equal(t, http.StatusUnauthorized, refusal.status)
		assert.Contains(t, refusal.html, "Not signed in")
		assert.Equal(t, "/admin/login", v.get(t, "").location)
	}
	signedInWith(t, c, " "+c.Admin.Token[:20]+"\r\n"+c.Admin.Token[20:]+"\n")
}

func TestSigningOutEndsTheSessionOnEveryReplica(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	v, other, copied := signedIn(t, c), signedIn(t, c), newVisitor(t, c)
	copied.root = c.AddReplica().URL + "/admin"
	copied.setSession(t, v.session(t))
	require.Equal(t, http.StatusOK, copied.get(t, "/consumers").status)

	assert.Contains(t, v.submit(t, v.get(t, "/consumers"), "/logout").html, "You are signed out.")
	c.KV.FlushDB(t.Context())
	login := copied.follow(t, copied.get(t, "/consumers?q="+c.Admin.ID))
	assert.Contains(t, login.html, "This session was signed out")
	assert.Equal(t, http.StatusOK, other.get(t, "/consumers").status, "another session of the token goes on")

	assert.Contains(t, copied.submit(t, login, "/login", "token", c.Admin.Token).html, "1 consumer found", "back at the page that was asked for")
}

func TestSigningInAgainEndsTheBrowsersEarlierSession(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	v, copied := signedIn(t, c), newVisitor(t, c)
	copied.setSession(t, v.session(t))
	v.signIn(t, "kw_mistyped")
	require.Equal(t, http.StatusOK, copied.get(t, "/consumers").status)

	v.signIn(t, c.Admin.Token)
	c.KV.FlushDB(t.Context())
	assert.Contains(t, copied.get(t, "/consumers").location, "why=ended")
	assert.Equal(t, http.StatusOK, v.get(t, "/consumers").status)
}

func TestALockOutEndsSessionsForGood(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Local()
	v, events := newVisitor(t, c), "/consumers/"+shop.ID+"/events"
	v.root = c.AddReplica().URL + "/admin"
	for range 2 {
		v.signIn(t, shop.Token)
		c.Admin.Patch(shop.Path(), `{"active": true, "rate_limit_per_minute": 500}`).Is(t, http.StatusOK)
		require.Equal(t, http.StatusOK, v.get(t, events).status, "another change ends no session")

		c.Admin.Patch(shop.Path(), `{"active": false}`).Is(t, http.StatusOK)
		c.Admin.Patch(shop.Path(), `{"active": true}`).Is(t, http.StatusOK)
		assert.Contains(t, v.follow(t, v.get(t, events)).html, "ended when its consumer was locked out")
	}
}

func TestSigningInLeadsNowhereElse(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	for next, want := range map[string]string{
		"https://example.com/": "/admin", "//example.com/admin": "/admin", "/admin/../x": "/admin", "https://example.com/admin/events": "/admin/events",
	} {
		assert.Equal(t, want, newVisitor(t, c).do(t, http.MethodPost, "/login", url.Values{"token": {c.Admin.Token}, "next": {next}}).location)
	}
}
