package main

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/caarlos0/env/v11"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/testkit/apptest"
)

// startDev returns a running `keyward dev` and its dev.env.
func startDev(t *testing.T, dir string, settings ...string) (*server, map[string]string) {
	t.Helper()
	return awaitDev(t, dir, testServer.with(settings...).start(t, "dev", "--data-dir", dir))
}

func awaitDev(t *testing.T, dir string, s *server) (*server, map[string]string) {
	t.Helper()
	s.waitUntil(t, func() bool { return strings.Contains(s.stdout.String(), "Ctrl-C") })
	require.Contains(t, s.stdout.String(), "talks to a simulator")

	path := filepath.Join(dir, "dev.env")
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return s, env.ToMap(strings.Fields(string(text)))
}

func TestDevKeepsItsDataAndTokens(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s, before := startDev(t, dir)
	api, admin := before["KEYWARD_URL"]+"/api", before["KEYWARD_ADMIN_TOKEN"]

	curl := regexp.MustCompile(`curl (\S+) -H 'Authorization: Bearer (\S+)' -d '(.+)'`).FindStringSubmatch(s.stdout.String())
	require.NotNil(t, curl)
	local := data[resource](t, call(t, http.StatusCreated, http.MethodPost, curl[1], curl[2], curl[3]))
	simulated := data[resource](t, call(t, http.StatusCreated, http.MethodPost, curl[1], before["KEYWARD_SIMULATOR_TOKEN"], curl[3]))
	assert.Contains(t, testServer.fails(t, "dev", "--data-dir", dir), "in use by another keyward process")

	assert.Contains(t, s.stdout.String(), "Read it at "+before["KEYWARD_MAIL_URL"])
	call(t, http.StatusCreated, http.MethodPost, api+"/licenses", before["KEYWARD_TOKEN"], `{"name": "Ada", "key": "mailed-key", "email": "ada@example.com"}`)
	call(t, http.StatusAccepted, http.MethodPost, api+"/licenses/mailed-key/send-key", before["KEYWARD_TOKEN"], "")
	s.waitUntil(t, func() bool {
		return strings.Contains(call(t, http.StatusOK, http.MethodGet, before["KEYWARD_MAIL_URL"], "", ""), "mailed-key")
	})

	consumers := data[[]resource](t, call(t, http.StatusOK, http.MethodGet, api+"/consumers", admin, ""))
	require.Equal(t, "local", consumers[1].Name)
	tokens := api + "/consumers/" + consumers[1].ID + "/tokens"
	first := data[[]resource](t, call(t, http.StatusOK, http.MethodGet, tokens, admin, ""))[0]
	call(t, http.StatusNoContent, http.MethodDelete, tokens+"/"+first.ID, admin, "")
	s.stop(t)

	_, after := startDev(t, dir)
	api = after["KEYWARD_URL"] + "/api"
	assert.Equal(t, admin, after["KEYWARD_ADMIN_TOKEN"])
	assert.Equal(t, before["KEYWARD_SIMULATOR_TOKEN"], after["KEYWARD_SIMULATOR_TOKEN"])
	assert.NotEqual(t, before["KEYWARD_TOKEN"], after["KEYWARD_TOKEN"], "the revoked token is replaced")
	assert.Equal(t, consumers, data[[]resource](t, call(t, http.StatusOK, http.MethodGet, api+"/consumers", admin, "")))
	call(t, http.StatusOK, http.MethodGet, api+"/licenses/"+local.ID, after["KEYWARD_TOKEN"], "")
	call(t, http.StatusOK, http.MethodGet, api+"/licenses/"+simulated.ID, after["KEYWARD_SIMULATOR_TOKEN"], "")
}

func TestDevOpensAndClosesABreakerWithTheCommandsItPrints(t *testing.T) {
	t.Parallel()
	s, vars := startDev(t, t.TempDir(), "BREAKER_OPEN_FOR=1s")
	api, admin := vars["KEYWARD_URL"], vars["KEYWARD_ADMIN_TOKEN"]
	assert.Contains(t, s.stdout.String(), api+"/admin with this token:\n\n  "+admin)
	curls := regexp.MustCompile(`curl -X POST (\S+/break)\s+curl -X POST (\S+/heal)`).FindStringSubmatch(s.stdout.String())
	require.NotNil(t, curls)
	tripped := func() bool { // open or half_open
		time.Sleep(100 * time.Millisecond) // to stay within the admin's rate limit
		return strings.Contains(call(t, http.StatusOK, http.MethodGet, api+"/api/admin/breakers", admin, ""), `open"`)
	}
	require.False(t, tripped())

	call(t, http.StatusOK, http.MethodPost, curls[1], "", "")
	apptest.Eventually(t, "the breaker opens", tripped)
	call(t, http.StatusOK, http.MethodPost, curls[2], "", "")
	apptest.Eventually(t, "the breaker closes", func() bool { return !tripped() })
}

func TestDevLetsItsAdminBackInAndSeedsItsDemoOnce(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	demo := func() (*server, map[string]string, []resource) {
		s, vars := awaitDev(t, dir, testServer.start(t, "dev", "--demo", "--data-dir", dir))
		assert.Len(t, data[[]resource](t, call(t, http.StatusOK, http.MethodGet, vars["KEYWARD_URL"]+"/api/licenses", vars["KEYWARD_SIMULATOR_TOKEN"], "")), 45)
		return s, vars, data[[]resource](t, call(t, http.StatusOK, http.MethodGet, vars["KEYWARD_URL"]+"/api/licenses", vars["KEYWARD_TOKEN"], ""))
	}
	s, vars, before := demo()
	require.NotEmpty(t, before)
	api, admin := vars["KEYWARD_URL"]+"/api", vars["KEYWARD_ADMIN_TOKEN"]
	self := data[resource](t, call(t, http.StatusOK, http.MethodGet, api+"/me", admin, ""))
	// The last admin cannot be locked out, so there has to be a second.
	call(t, http.StatusCreated, http.MethodPost, api+"/consumers", admin, `{"name": "second admin", "abilities": ["consumers:manage"]}`)
	call(t, http.StatusOK, http.MethodPatch, api+"/consumers/"+self.ID, admin, `{"active": false, "abilities": []}`)
	s.stop(t)

	_, vars, after := demo()
	assert.Equal(t, before, after)
	call(t, http.StatusOK, http.MethodGet, vars["KEYWARD_URL"]+"/api/consumers", vars["KEYWARD_ADMIN_TOKEN"], "")
}
