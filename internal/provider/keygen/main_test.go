package keygen_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/license"
	"keyward/internal/observe/metrics"
	"keyward/internal/provider"
	"keyward/internal/provider/breaker"
	"keyward/internal/provider/keygen"
	"keyward/internal/provider/keygensim"
	"keyward/internal/provider/policy"
	"keyward/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const (
	slug  = "acme"
	token = "prod-secret-token"
	day   = 24 * time.Hour
)

// roomy never times out on a busy machine, and hardly pauses between attempts.
var roomy = policy.Budget{Connect: time.Minute, Attempt: time.Minute, Attempts: 3, MaxWait: time.Millisecond}

// fullDriver is everything that the driver offers.
type fullDriver interface {
	license.RepeatingDriver
	license.SuspendingDriver
	license.SeatDriver
	license.PlanDriver
	license.CountingDriver
}

// vendor is a simulated account with one policy, and its driver.
type vendor struct {
	fullDriver
	sim     *keygensim.Simulator
	account *keygensim.Account
	yearly  keygensim.Policy
	base    *url.URL
	// before, if it is set, runs before the simulator gets a request. Set it while no call is under way.
	before func(r *http.Request)
}

func newVendor(t *testing.T) *vendor {
	t.Helper()
	v := &vendor{sim: keygensim.New()}
	v.account = v.sim.Account(slug, token)
	v.yearly = v.account.AddPolicy(keygensim.Policy{Name: "Yearly", Duration: 365 * day, Floating: true, Limits: keygensim.Limits{MaxMachines: 3}})
	v.base = serve(t, func(w http.ResponseWriter, r *http.Request) {
		if v.before != nil {
			v.before(r)
		}
		v.sim.ServeHTTP(w, r)
	})
	t.Cleanup(v.sim.Close)
	v.fullDriver = connect(t, v.base, slug)
	return v
}

// add gives the account n licenses.
func (v *vendor) add(n int) []keygensim.License {
	licenses := make([]keygensim.License, n)
	start := time.Now().Add(-day)
	for i := range licenses {
		licenses[i] = keygensim.License{Policy: v.yearly.ID, Created: start.Add(time.Duration(i) * time.Second)}
	}
	return v.account.Add(licenses...)
}

func (v *vendor) order() license.Change {
	return license.Change{Name: field.Some("Shop"), Terms: license.TermsChange{Plan: field.Some(v.yearly.ID)}}
}

func handleOf(l keygensim.License) license.Handle {
	return license.Handle{ID: keygen.LicenseID(uuid.MustParse(l.ID)), Key: l.Key}
}

func newGuard(t *testing.T) *provider.Guard {
	t.Helper()
	const plenty = 10_000 // no test here is about breakers or Keyward's own limits
	breakers := breaker.NewGroup(keygen.Name,
		policy.Breaker{Failures: plenty, MinCalls: plenty, Window: policy.Window{Calls: plenty}}, func(breaker.Change) {})
	own := func(string) policy.Account { return policy.Account{Budget: roomy, Bulkhead: plenty} }
	guard := provider.NewGuard(keygen.Name, roomy, policy.Limits{PerProvider: plenty}, own, breakers, nil, metrics.New())
	t.Cleanup(guard.Close)
	return guard
}

func serve(t *testing.T, api http.HandlerFunc) *url.URL {
	t.Helper()
	server := httptest.NewServer(http.StripPrefix("/v1", api))
	t.Cleanup(server.Close)
	return &url.URL{Scheme: "http", Host: server.Listener.Addr().String(), Path: "/v1"}
}

func connect(t *testing.T, base *url.URL, account string) fullDriver {
	t.Helper()
	return keygen.At(base).Connect(newGuard(t), "account", license.Access{Token: token, Account: account}).(fullDriver)
}

// listKeys returns the key of each license that Each visits.
func listKeys(ctx context.Context, d license.Driver) (keys []string, pages int, err error) {
	pages, err = d.Each(ctx, func(l license.License) { keys = append(keys, l.Key) })
	return keys, pages, err
}

// assertFault also checks that the error is safe to log.
func assertFault(t *testing.T, err error, code fault.Code, secrets ...string) {
	t.Helper()
	require.Error(t, err)
	assert.Equal(t, code, fault.From(err).Code, err)
	for _, secret := range append(secrets, token) {
		assert.NotContains(t, err.Error(), secret)
	}
}
