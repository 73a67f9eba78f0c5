package statamic_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/license"
	"keyward/internal/observe/metrics"
	"keyward/internal/provider"
	"keyward/internal/provider/breaker"
	"keyward/internal/provider/policy"
	"keyward/internal/provider/statamic"
	"keyward/internal/provider/statamicsim"
	"keyward/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const (
	token = "secret-token"
	key   = "secret-key"
)

var (
	// patient never times out on a busy machine, and hardly pauses between attempts.
	patient = policy.Budget{Connect: time.Minute, Attempt: time.Minute, Attempts: 3, MaxWait: time.Millisecond}
	shop    = license.Change{Name: field.Some("Shop"), Domains: field.Some([]string{"shop.example"})}
	methods = []string{http.MethodGet, http.MethodPost, http.MethodPatch, http.MethodDelete}
)

func newGuard(t *testing.T, budget policy.Budget) *provider.Guard {
	t.Helper()
	const plenty = 10_000 // no test here is about breakers or limits
	breakers := breaker.NewGroup(statamic.Name,
		policy.Breaker{Failures: plenty, MinCalls: plenty, Window: policy.Window{Calls: plenty}}, func(breaker.Change) {})
	own := func(string) policy.Account { return policy.Account{Budget: budget, Bulkhead: plenty} }
	guard := provider.NewGuard(statamic.Name, budget, policy.Limits{PerProvider: plenty}, own, breakers, nil, metrics.New())
	t.Cleanup(guard.Close)
	return guard
}

func serve(t *testing.T, api http.Handler) *url.URL {
	t.Helper()
	server := httptest.NewServer(http.StripPrefix("/api/v1", api))
	t.Cleanup(server.Close)
	return &url.URL{Scheme: "http", Host: server.Listener.Addr().String(), Path: "/api/v1"}
}

func connect(t *testing.T, base *url.URL, budget policy.Budget) license.Driver {
	t.Helper()
	return statamic.At(base).Connect(newGuard(t, budget), "account", license.Access{Token: token})
}

// simulate returns the driver of an account that has one site, under key.
func simulate(t *testing.T, budget policy.Budget) (license.Driver, *statamicsim.Simulator) {
	t.Helper()
	sim := statamicsim.New()
	sim.Add(token, statamicsim.Site{Name: "First", Key: key, Domains: []string{"first.example"}})
	base := serve(t, sim)
	t.Cleanup(sim.Close)
	return connect(t, base, budget), sim
}

// answering returns a driver whose every request gets one answer, of a kind that
// the simulator does not give.
func answering(t *testing.T, status int, body string) license.Driver {
	t.Helper()
	return connect(t, serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	})), patient)
}

func list(ctx context.Context, d license.Driver) (all []license.License, pages int, err error) {
	pages, err = d.Each(ctx, func(l license.License) { all = append(all, l) })
	return all, pages, err
}

// call makes the driver call that uses method.
func call(ctx context.Context, d license.Driver, method string) (err error) {
	switch method {
	case http.MethodGet:
		_, _, err = list(ctx, d)
	case http.MethodPost:
		_, err = d.Create(ctx, "op_1", shop)
	case http.MethodPatch:
		_, err = d.Update(ctx, license.Handle{Key: key}, shop)
	case http.MethodDelete:
		err = d.Delete(ctx, license.Handle{Key: key})
	}
	return err
}

// assertFault also checks that the error is safe to log.
func assertFault(t *testing.T, err error, code fault.Code) {
	t.Helper()
	require.Error(t, err)
	assert.Equal(t, code, fault.From(err).Code, err)
	assert.NotContains(t, err.Error(), token)
	assert.NotContains(t, err.Error(), key)
}
