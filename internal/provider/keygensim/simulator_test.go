package keygensim_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/provider/keygensim"
)

const year = 365 * 24 * time.Hour

func call(sim *keygensim.Simulator, method, path, body string) *httptest.ResponseRecorder {
	r := httptest.NewRequest(method, "/accounts"+path, strings.NewReader(body))
	r.Header.Set("Authorization", "Bearer token")
	w := httptest.NewRecorder()
	sim.ServeHTTP(w, r)
	return w
}

// The driver's tests prove something only while the simulator keeps Keygen's traps.
func TestTraps(t *testing.T) {
	t.Parallel()
	sim := keygensim.New()
	account := sim.Account("acme", "token")
	policy := account.AddPolicy(keygensim.Policy{Duration: year})
	l := account.Add(keygensim.License{Policy: policy.ID, Expiry: time.Now()})[0]
	gone := account.Add(keygensim.License{Policy: policy.ID})[0]
	account.Remove(gone.ID)
	foreign := sim.Account("other", "other").Add(keygensim.License{})[0]
	create := func(id string) string {
		return fmt.Sprintf(`{"data": {"type": "licenses", "id": %q, "relationships": {"policy": {"data": {"type": "policies", "id": %q}}}}}`, id, policy.ID)
	}

	path := "/acme/licenses/" + l.ID
	for _, step := range []struct {
		method, path, body string
		status             int
		has                string
	}{
		{"GET", "/acme/licenses?page[cursor]=" + gone.ID, "", 200, `"data":[]`},
		{"GET", "/acme/licenses?page[size]=10", "", 400, "page[number]"},
		{"GET", "/acme/licenses?page[size]=10&page[number]=101", "", 400, "page[number]"},
		{"GET", "/typo/licenses/" + l.ID, "", 404, "NOT_FOUND"},
		{"GET", "/other/licenses", "", 401, "TOKEN_INVALID"},
		{"GET", "/" + account.ID + "/licenses/" + l.Key, "", 200, l.ID},
		{"POST", "/acme/licenses", create(foreign.ID), 422, "ID_CONFLICT"},
		{"POST", "/acme/licenses", create(gone.ID), 201, gone.ID},
		{"PATCH", path, `{"data": {"type": "licenses", "attributes": {"key": "another"}}}`, 400, "unpermitted"},
		{"POST", path + "/actions/reinstate", "", 422, "not suspended"},
		{"POST", path + "/actions/suspend", "", 200, "SUSPENDED"},
		{"POST", path + "/actions/suspend", "", 422, "already"},
		{"POST", path + "/actions/renew", "", 200, l.ID},
		{"POST", path + "/actions/renew", "", 200, l.ID},
	} {
		answer := call(sim, step.method, step.path, step.body)
		assert.Equal(t, step.status, answer.Code, step)
		assert.Contains(t, answer.Body.String(), step.has, step)
	}
	assert.WithinDuration(t, l.Expiry.Add(2*year), account.Licenses()[0].Expiry, 0)

	account.SetQuirks(keygensim.Quirks{RateLimit: 1, RateWindow: 100 * year})
	assert.Equal(t, "0", call(sim, "GET", path, "").Header().Get("X-RateLimit-Remaining"))
	throttled := call(sim, "GET", path, "")
	assert.Equal(t, http.StatusTooManyRequests, throttled.Code)
	assert.NotEmpty(t, throttled.Header().Get("Retry-After"))
}

func TestAccountsOutliveTheSimulator(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "keygen.json")
	sim, err := keygensim.Open(file)
	require.NoError(t, err)
	licenses := sim.Account("acme", "token").Add(keygensim.License{}, keygensim.License{})
	require.Equal(t, http.StatusNoContent, call(sim, "DELETE", "/acme/licenses/"+licenses[0].ID, "").Code)

	sim, err = keygensim.Open(file)
	require.NoError(t, err)
	assert.Equal(t, http.StatusOK, call(sim, "GET", "/acme/licenses/"+licenses[1].ID, "").Code)
	assert.Equal(t, licenses[1:], sim.Account("acme", "").Licenses())
}
