// Package apptest runs the whole product inside a test, on a real Postgres and
// Redis, and calls it over HTTP:
//
//	c := apptest.Start(t, "CACHE_TTL=1s")
//	shop := c.Statamic()
//	made := shop.Issue(t, "shop.example.com")
//	shop.On(c.AddReplica()).Get(made.Path()).Is(t, http.StatusOK)
//
// Every test also checks that each answer fits api/openapi.yaml, and that no
// secret reaches a log. The package's TestMain must call testenv.Main.
package apptest

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"keyward/internal/app/config"
	"keyward/internal/platform/postgres"
	"keyward/internal/platform/secret"
	"keyward/internal/provider/keygensim"
	"keyward/internal/provider/statamicsim"
	"keyward/internal/testkit/faultproxy"
	"keyward/internal/testkit/testenv"
)

// defaults keep retries quick, leave a busy machine time to answer, and put
// breakers and limits out of reach. A test tightens the setting that it is about.
var defaults = []string{
	"PROVIDER_CONNECT_TIMEOUT=2s",
	"PROVIDER_TIMEOUT=5s",
	"PROVIDER_MAX_WAIT=20ms",
	"PROVIDER_RATE=0",
	"PROVIDER_QUEUE_WAIT=2s",
	"BREAKER_FAILURES=10000",
	"BREAKER_WINDOW=10000",
	"BREAKER_MIN_CALLS=10000",
	"CACHE_STALE_WAIT=5s",
	"SYNC_EVERY=0",
	"SHUTDOWN_DELAY=0s",
}

// Impatient is the setting that makes replicas give up soon on a store that does not answer.
const Impatient = "impatient"

// Cluster is one deployment, which shares nothing with another test's.
type Cluster struct {
	// Replica is the first replica, which new clients call.
	Replica *Replica
	// Admin holds every ability.
	Admin Consumer
	// Sim stands in for Statamic.
	Sim *statamicsim.Simulator
	// KeygenSim stands in for Keygen.
	KeygenSim *keygensim.Simulator
	// DB reaches Postgres whatever the state of the replicas' proxy.
	DB *postgres.DB
	// DatabaseURL is the URL that DB connects to.
	DatabaseURL string
	// KV goes straight to Redis.
	KV *redis.Client
	// Postgres, Redis and Provider are proxies for the replicas' connections. A test uses them to break
	// the connections or to count what is sent.
	Postgres, Redis, Provider *faultproxy.Proxy

	t        testing.TB
	settings []string
	redisURL string
	logs     logs
}

// Start returns a cluster of one replica, which stops when t ends. Settings
// are given as NAME=value.
func Start(t testing.TB, settings ...string) *Cluster {
	t.Helper()
	proxy, through, steady := testenv.WarmDatabase(t)
	return start(t, steady, proxy, through, settings)
}

// StartOn is Start on a database that the test has prepared, and with connections
// that no other test has used.
func StartOn(t testing.TB, database string, settings ...string) *Cluster {
	t.Helper()
	proxy, through := testenv.Proxy(t, database)
	return start(t, database, proxy, through, settings)
}

func start(t testing.TB, database string, proxy *faultproxy.Proxy, viaPostgres string, settings []string) *Cluster {
	t.Helper()
	c := &Cluster{t: t, Sim: statamicsim.New(), KeygenSim: keygensim.New(), DB: testenv.Pool(t, database), DatabaseURL: database, Postgres: proxy}
	t.Cleanup(func() { c.logs.check(t) })

	c.redisURL = testenv.WarmRedis(t)
	options, err := redis.ParseURL(c.redisURL)
	require.NoError(t, err)
	c.KV = redis.NewClient(options)
	t.Cleanup(func() { _ = c.KV.Close() })

	providers := http.NewServeMux()
	providers.Handle("/", c.Sim)
	providers.Handle("/v1/", http.StripPrefix("/v1", c.KeygenSim))
	provider := httptest.NewServer(providers)
	t.Cleanup(provider.Close)
	t.Cleanup(c.Sim.Close)
	t.Cleanup(c.KeygenSim.Close)

	var viaRedis, viaProvider string
	c.Redis, viaRedis = testenv.Proxy(t, c.redisURL)
	c.Provider, viaProvider = testenv.Proxy(t, provider.URL)
	c.settings = slices.Concat(defaults, []string{
		"DATABASE_URL=" + viaPostgres + "&pool_max_conns=8", // Postgres starts a process for each connection.
		"REDIS_URL=" + viaRedis,
		"STATAMIC_URL=" + viaProvider,
		"KEYGEN_URL=" + viaProvider + "/v1",
		"ENCRYPTION_KEYS=" + secret.GenerateKey(),
	}, settings)
	c.Replica = c.AddReplica()
	c.Admin = c.firstAdmin()
	return c
}

func (c *Cluster) config(overrides ...string) config.Config {
	c.t.Helper()
	cfg, err := config.Load(slices.Concat(c.settings, overrides))
	require.NoError(c.t, err)
	// A pause on a busy machine must not look like an outage, so replicas wait long for their stores. A
	// test of an outage shortens the waits with Impatient.
	cfg.Waits.Postgres = Patience
	cfg.Waits.Redis = Patience
	if slices.Contains(c.settings, Impatient) {
		cfg.Waits = config.Waits{Postgres: 2 * time.Second, Redis: time.Second, Recheck: 500 * time.Millisecond}
	}
	return cfg
}

// Logs returns what all replicas have logged so far, as lines of JSON.
func (c *Cluster) Logs() string { return c.logs.String() }

// Count returns the number of rows in "SELECT ... FROM from".
func (c *Cluster) Count(t testing.TB, from string, args ...any) (n int) {
	t.Helper()
	require.NoError(t, c.DB.QueryRow(t.Context(), "SELECT count(*) FROM "+from, args...).Scan(&n))
	return n
}

// Exec runs a statement that must succeed.
func (c *Cluster) Exec(t testing.TB, sql string, args ...any) {
	t.Helper()
	_, err := c.DB.Exec(t.Context(), sql, args...)
	require.NoError(t, err)
}

// Hold makes the provider carry out its next request with the given method, but keep the answer back
// until release is called. The channel arrived receives a value when the provider has done the work.
func (c *Cluster) Hold(method string) (arrived <-chan struct{}, release func()) {
	reached := make(chan struct{}, 1)
	hold := make(chan struct{})
	c.Sim.Script(method, statamicsim.Fault{AfterCommit: true, Arrived: reached, Hold: hold})
	return reached, func() { close(hold) }
}

// RedisTrips returns how often the replicas have asked Redis about their keys. It leaves out the keys
// of the breakers' shared state and of the pulse, because timers use those keys, and not requests.
func (c *Cluster) RedisTrips() int {
	timed := func() int { return c.Redis.Count("kw:breakers:") + c.Redis.Count("kw:pulse") }
	for {
		// Count again if a timer fired between the counts.
		before := timed()
		all := c.Redis.Count("kw:")
		if before == timed() {
			return all - before
		}
	}
}
