package statamicsim_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/provider/statamicsim"
)

const (
	token = "44|alice"
	shop  = `{"name":"Shop","domain":"shop.example"}`
)

// fixture is a simulator served under a prefix, as the real API is.
type fixture struct {
	*statamicsim.Simulator
	t      *testing.T
	server *httptest.Server
}

type answer struct {
	status int
	header http.Header
	body   string
}

func start(t *testing.T) fixture {
	sim := statamicsim.New()
	server := httptest.NewServer(http.StripPrefix("/v1", sim))
	server.Client().CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	t.Cleanup(server.Close)
	t.Cleanup(sim.Close)
	return fixture{sim, t, server}
}

func (f fixture) try(ctx context.Context, method, path, body string) (answer, error) {
	req, err := http.NewRequestWithContext(ctx, method, f.server.URL+"/v1"+path, strings.NewReader(body))
	if err != nil {
		return answer{}, err
	}
	req.Header.Set("Authorization", "Bearer "+token)
	resp, err := f.server.Client().Do(req)
	if err != nil {
		return answer{}, err
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	return answer{resp.StatusCode, resp.Header, string(data)}, err
}

func (f fixture) call(method, path, body string) answer {
	f.t.Helper()
	got, err := f.try(f.t.Context(), method, path, body)
	require.NoError(f.t, err)
	return got
}

func TestSiteLifecycle(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.Add(token, statamicsim.Site{Name: "Old", Key: "k1", CreatedAt: time.Date(2021, 11, 19, 9, 32, 52, 0, time.UTC)})
	foreign := f.Add("45|bob", statamicsim.Site{Name: "Bob's"})[0]

	assert.JSONEq(t, `{"data":[{"name":"Old","key":"k1","domains":[],"created_at":"2021-11-19 09:32:52"}]}`,
		f.call("GET", "/sites", "").body)
	assert.JSONEq(t, `{"data":{"name":"Old","key":"k1","domains":["a.example"],"created_at":"2021-11-19 09:32:52"}}`,
		f.call("PATCH", "/sites/k1", `{"domains":["a.example"]}`).body)
	assert.Equal(t, 200, f.call("DELETE", "/sites/k1", "").status)
	assert.Equal(t, 404, f.call("DELETE", "/sites/k1", "").status)
	assert.Equal(t, 404, f.call("DELETE", "/sites/"+foreign.Key, "").status)

	assert.Equal(t, 201, f.call("POST", "/sites", shop).status)
	assert.Equal(t, 201, f.call("POST", "/sites", shop).status, "a domain can be bought twice")
	require.Len(t, f.Sites(token), 2)
	assert.Regexp(t, `^[a-z0-9]{16}$`, f.Sites(token)[0].Key)

	f.Revoke(token)
	assert.Equal(t, 401, f.call("GET", "/sites", "").status)
	assert.Equal(t, 8, f.Calls(""))
	assert.Equal(t, 3, f.CallsBy(token, "DELETE"))
	assert.Zero(t, f.CallsBy("45|bob", ""))
}

func TestInvalidSiteIsRefused(t *testing.T) {
	t.Parallel()
	f := start(t)
	for body, field := range map[string]string{
		`{"domain":"a.example"}`:                                    "name",
		`{"name":"A","domain":"a.example","domains":["b.example"]}`: "domain",
		`[`: "body",
	} {
		got := f.call("POST", "/sites", body)
		assert.Equal(t, 422, got.status, body)
		assert.Contains(t, got.body, `"errors":{"`+field+`":[`)
	}
	assert.Empty(t, f.Sites(token))
}

func TestPagesCoverTheAccount(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.Add(token, []statamicsim.Site{{Key: "a"}, {Key: "b"}, {Key: "c"}, {Key: "d"}}...)
	f.SetPageSize(2)

	var keys string
	for next := f.server.URL + "/v1/sites"; next != ""; {
		path, absolute := strings.CutPrefix(next, f.server.URL+"/v1")
		require.True(t, absolute, next)
		var page struct {
			Data  []struct{ Key string }
			Links struct{ Next string }
		}
		require.NoError(t, json.Unmarshal([]byte(f.call("GET", path, "").body), &page))
		for _, site := range page.Data {
			keys += site.Key //nolint:modernize // a few short lines
		}
		next = page.Links.Next
	}
	assert.Equal(t, "abcd", keys)
	assert.Equal(t, 2, f.Calls("GET"))
}

func TestOpenKeepsSites(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "sites.json")
	first, err := statamicsim.Open(path)
	require.NoError(t, err)
	sites := first.Add(token, statamicsim.Site{Name: "Gone"}, statamicsim.Site{Name: "Kept", Domains: []string{"a.example"}})
	first.Remove(token, sites[0].Key)

	second, err := statamicsim.Open(path)
	require.NoError(t, err)
	assert.Equal(t, sites[1:], second.Sites(token))

	require.NoError(t, os.WriteFile(path, []byte("{"), 0o600))
	_, err = statamicsim.Open(path)
	assert.ErrorContains(t, err, path)
}
