package config

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"path"
	"time"
)

// checker collects what is wrong, so that one start names every fault.
type checker []error

func (c *checker) that(ok bool, name, rule string) {
	if !ok {
		*c = append(*c, fmt.Errorf("%s must %s", name, rule))
	}
}

func (c *checker) count(name string, n, least, most int) {
	c.that(least <= n && n <= most, name, fmt.Sprintf("be from %d to %d", least, most))
}

func (c *checker) span(name string, d, least, most time.Duration) {
	c.that(least <= d && d <= most, name, fmt.Sprintf("be from %s to %s", least, most))
}

func (c *checker) address(name, addr string) {
	_, port, err := net.SplitHostPort(addr)
	if err == nil {
		_, err = net.LookupPort("tcp", port)
	}
	c.that(err == nil, name, "be a host and port, such as 127.0.0.1:8080 or :8080")
}

func (c Config) check() error {
	const ms, year = time.Millisecond, 365 * 24 * time.Hour
	var is checker
	is.that(c.RedisMode == "single" || c.RedisMode == "sentinel", "REDIS_MODE", "be single or sentinel")
	is.span("STANDBY_MAX_LAG", c.StandbyMaxLag, 0, year)
	is.address("HTTP_ADDR", c.HTTPAddr)
	is.address("OPS_ADDR", c.OpsAddr)
	is.that(isWebURL(c.StatamicURL), "STATAMIC_URL", "be an http or https URL")
	is.that(isWebURL(c.KeygenURL) && path.Base(c.KeygenURL.Path) == "v1", "KEYGEN_URL", "be an http or https URL that ends in /v1")

	is.span("PROVIDER_CONNECT_TIMEOUT", c.ConnectTimeout, ms, time.Hour)
	is.span("PROVIDER_TIMEOUT", c.AttemptTimeout, ms, time.Hour)
	is.count("PROVIDER_ATTEMPTS", c.Attempts, 1, 20)
	is.span("PROVIDER_MAX_WAIT", c.MaxWait, 0, time.Hour)

	const many = 100_000_000
	is.count("PUBLIC_RATE", c.PublicRate, 1, many)
	is.count("TRIAL_RATE", c.TrialRate, 1, many)
	is.count("PROVIDER_RATE", c.ProviderRate, 0, many)
	is.count("BULKHEAD_ACCOUNT", c.BulkheadAccount, 1, many)
	is.count("BULKHEAD_PROVIDER", c.BulkheadProvider, 1, many)
	is.span("PROVIDER_QUEUE_WAIT", c.QueueWait, 0, time.Hour)

	is.count("BREAKER_FAILURES", c.BreakerFailures, 1, many)
	is.span("BREAKER_OPEN_FOR", c.BreakerOpenFor, ms, 24*time.Hour)
	is.count("BREAKER_PROBES", c.BreakerProbes, 1, many)
	is.count("BREAKER_PROBE_FAILURE_RATE", c.BreakerProbeFailureRate, 0, 100)
	is.count("BREAKER_MIN_CALLS", c.BreakerMinCalls, 1, many)
	is.count("BREAKER_FAILURE_RATE", c.BreakerFailureRate, 1, 100)
	is.span("BREAKER_SLOW_CALL", c.BreakerSlowCall, ms, 24*time.Hour)
	is.count("BREAKER_SLOW_RATE", c.BreakerSlowRate, 1, 100)

	is.span("CACHE_TTL", c.CacheTTL, ms, year)
	is.span("CACHE_STALE_FOR", c.CacheStaleFor, 0, year)
	is.span("CACHE_STALE_WAIT", c.CacheStaleWait, 0, time.Hour)
	is.span("SETTLE_WINDOW", c.SettleWindow, ms, 24*time.Hour)
	is.span("RECONCILE_EVERY", c.ReconcileEvery, ms, time.Hour)
	is.that(c.SyncEvery == 0 || (10*ms <= c.SyncEvery && c.SyncEvery <= 24*time.Hour), "SYNC_EVERY", "be from 10ms to 24h, or 0 for off")
	is.span("REQUEST_LOG_FOR", c.RequestLogFor, time.Minute, 10*year)
	is.that(c.EventsFor == 0 || c.EventsFor >= time.Hour, "EVENTS_FOR", "be at least 1h, or 0s to keep events for ever")
	is.span("SHUTDOWN_DELAY", c.ShutdownDelay, 0, time.Hour)
	return errors.Join(is...)
}

func isWebURL(u url.URL) bool { return (u.Scheme == "https" || u.Scheme == "http") && u.Host != "" }
