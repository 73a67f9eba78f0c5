package dashboard_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/require"

	"keyward/internal/testkit/apptest"
)

// visitor keeps cookies, and follows no redirect.
type visitor struct {
	http *http.Client
	root string
}

type page struct {
	status         int
	location, html string
	parsed         func() (*goquery.Document, error)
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
	return signedInWith(t, c, c.Admin.Token)
}

func signedInWith(t *testing.T, c *apptest.Cluster, token string) visitor {
	t.Helper()
	v := newVisitor(t, c)
	require.Equal(t, "/admin", v.signIn(t, token).location)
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
	return v.exchange(t, req)
}

func (v visitor) exchange(t *testing.T, req *http.Request) page {
	t.Helper()
	resp, err := v.http.Do(req)
	require.NoError(t, err)
	defer resp.Body.Close()
	html, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	parse := func() (*goquery.Document, error) { return goquery.NewDocumentFromReader(bytes.NewReader(html)) }
	return page{resp.StatusCode, resp.Header.Get("Location"), string(html), sync.OnceValues(parse)}
}

// follow returns the page that p leads to, or else p.
func (v visitor) follow(t *testing.T, p page) page {
	t.Helper()
	for p.location != "" {
		p = v.get(t, v.below(p.location))
	}
	return p
}

func (v visitor) below(path string) string {
	return strings.TrimPrefix(path, v.root[strings.LastIndex(v.root, "/"):])
}

// submit sends the first form whose action has an ending, with the names and values in
// typed in place of its own, and returns the page that it leads to.
func (v visitor) submit(t *testing.T, p page, ending string, typed ...string) page {
	t.Helper()
	action, values := p.form(t, ending, typed...)
	return v.follow(t, v.do(t, http.MethodPost, v.below(action), values))
}

// confirm answers a page that asks first.
func (v visitor) confirm(t *testing.T, p page) page {
	t.Helper()
	require.Positive(t, p.find("[name=confirmed]").Length(), "no question: %s", p.text("main"))
	return v.submit(t, p, p.find("main form").AttrOr("action", ""), "confirmed", "yes")
}

// form returns what a browser would send.
func (p page) form(t *testing.T, ending string, typed ...string) (action string, values url.Values) {
	t.Helper()
	form := p.find(`form[method=post][action$="` + ending + `"]`).First()
	require.Equal(t, 1, form.Length(), "no form for %s: %s", ending, p.text("main"))
	values = url.Values{}
	for _, control := range form.Find("input, select, textarea").EachIter() {
		switch name := control.AttrOr("name", ""); {
		case control.Is("select"):
			values.Add(name, control.Find("[selected]").AttrOr("value", control.Find("option").AttrOr("value", "")))
		case control.Is("textarea"):
			values.Add(name, control.Text())
		case control.Is("[checked]"):
			values.Add(name, control.AttrOr("value", "on"))
		case !control.Is("[type=checkbox], [type=radio]"):
			values.Add(name, control.AttrOr("value", ""))
		}
	}
	for pair := range slices.Chunk(typed, 2) {
		values.Set(pair[0], pair[1])
	}
	return form.AttrOr("action", ""), values
}

func (p page) find(selector string) *goquery.Selection {
	document, _ := p.parsed()
	return document.Find(selector)
}

// text has single spaces between its words.
func (p page) text(selector string) string {
	return strings.Join(strings.Fields(p.find(selector).Text()), " ")
}
