package dashboard_test

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"keyward/internal/provider/statamicsim"
	"keyward/internal/testkit/apptest"
	"keyward/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// visitor keeps cookies, and follows no redirect.
type visitor struct {
	http *http.Client
	root string
}

type page struct {
	status         int
	location, html string
}

func newVisitor(t *testing.T, c *apptest.Cluster) visitor {
	t.Helper()
	jar, err := cookiejar.New(nil)
	require.NoError(t, err)
	return visitor{root: c.Replica.URL + "/admin", http: &http.Client{
		Jar: jar, Transport: &http.Transport{DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

func signedIn(t *testing.T, c *apptest.Cluster) visitor {
	t.Helper()
	v := newVisitor(t, c)
	require.Equal(t, "/admin", v.signIn(t, c.Admin.Token).location)
	return v
}

func (v visitor) signIn(t *testing.T, token string) page {
	t.Helper()
	return v.do(t, http.MethodPost, "/login", url.Values{"token": {token}})
}

func (v visitor) get(t *testing.T, path string) page {
	t.Helper()
	return v.do(t, http.MethodGet, path, nil)
}

func (v visitor) do(t *testing.T, method, path string, form url.Values) page {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, v.root+path, strings.NewReader(form.Encode()))
	require.NoError(t, err)
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	resp, err := v.http.Do(req)
	require.NoError(t, err)
	defer resp.Body.Close()
	html, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	return page{resp.StatusCode, resp.Header.Get("Location"), string(html)}
}

// needsReview returns a create whose outcome Keyward cannot learn, because the
// provider failed and then rejected the credential.
func needsReview(t *testing.T, c *apptest.Cluster) (apptest.Consumer, apptest.Operation) {
	t.Helper()
	shop, broken, before := c.Statamic(), statamicsim.Fault{Status: http.StatusInternalServerError}, c.Sim.Calls(http.MethodPost)
	c.Sim.SetFaults(func(statamicsim.Request) statamicsim.Fault {
		if c.Sim.Calls(http.MethodPost) > before {
			return broken
		}
		return statamicsim.Fault{}
	})
	c.Sim.Script(http.MethodPost, broken)
	problem := shop.Post("/api/licenses", `{"name": "Shop", "domain": "shop.example.com"}`).Fails(t, http.StatusBadGateway, "provider_error")
	c.Sim.Revoke(shop.Account)
	c.Sim.SetFaults(nil)
	c.Exec(t, `UPDATE operations SET settle_at = now(), due_at = now() WHERE settle_at IS NOT NULL`)
	return shop, shop.Outcome(t, apptest.Operation{ID: problem.OperationID}, "needs_review")
}
