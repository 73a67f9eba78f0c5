// Package metrics exports Keyward's figures to Prometheus. Every label has a
// small, fixed set of values: none names a consumer, an account or a license.
package metrics

import (
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"keyward/internal/observe/requestlog"
	"keyward/internal/provider"
	"keyward/internal/provider/breaker"
)

// buckets reach from a cached read to the request deadline, and are finest
// where a provider's timeouts are chosen.
var buckets = []float64{.001, .005, .025, .05, .1, .25, .5, 1, 2, 3, 5, 7.5, 10, 20, 45, 90}

// Metrics is one replica's registry, with its counters and histograms.
type Metrics struct {
	registry                                       *prometheus.Registry
	requests, reads, retries, rejections, openings *prometheus.CounterVec
	durations, attempts                            *prometheus.HistogramVec
}

// New returns metrics that are all zero.
func New() *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return promauto.With(registry).NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	histogram := func(name, help string, labels ...string) *prometheus.HistogramVec {
		return promauto.With(registry).NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets}, labels)
	}
	return &Metrics{
		registry:   registry,
		requests:   counter("keyward_requests_total", "Requests answered.", "method", "route", "status"),
		durations:  histogram("keyward_request_duration_seconds", "Time to answer a request.", "method", "route"),
		reads:      counter("keyward_cache_reads_total", "Reads of an outside provider's list: hit, miss or stale.", "outcome"),
		attempts:   histogram("keyward_provider_attempt_duration_seconds", "Time of one HTTP request to a provider.", "provider", "outcome"),
		retries:    counter("keyward_provider_retries_total", "Attempts after the first.", "provider"),
		rejections: counter("keyward_provider_rejections_total", "Calls that Keyward did not make, by what stopped them.", "provider", "by"),
		openings:   counter("keyward_breaker_openings_total", "Times that a provider's or an account's breaker opened.", "provider", "scope"),
	}
}

// Handler serves the metrics.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}

// Expect exports a provider's counters as zero, so that an alert sees their first increase.
func (m *Metrics) Expect(provider string) {
	m.retries.WithLabelValues(provider)
	m.openings.WithLabelValues(provider, "provider")
	m.openings.WithLabelValues(provider, "account")
	for _, outcome := range []string{requestlog.CacheHit, requestlog.CacheMiss, requestlog.CacheStale} {
		m.reads.WithLabelValues(outcome)
	}
}

// Served counts a request.
func (m *Metrics) Served(e *requestlog.Entry) {
	m.requests.WithLabelValues(e.Method, e.Route, strconv.Itoa(e.Status)).Inc()
	m.durations.WithLabelValues(e.Method, e.Route).Observe(e.Duration.Seconds())
	if e.Cache != "" {
		m.reads.WithLabelValues(e.Cache).Inc()
	}
}

// Attempted implements provider.Observer.
func (m *Metrics) Attempted(name string, o provider.Outcome, took time.Duration) {
	m.attempts.WithLabelValues(name, string(o)).Observe(took.Seconds())
}

// Retried implements provider.Observer.
func (m *Metrics) Retried(name string) { m.retries.WithLabelValues(name).Inc() }

// Rejected implements provider.Observer.
func (m *Metrics) Rejected(name, by string) { m.rejections.WithLabelValues(name, by).Inc() }

// BreakerChanged counts openings, which may be over before the next scrape.
func (m *Metrics) BreakerChanged(c breaker.Change) {
	if c.To != breaker.Open {
		return
	}
	scope := "account"
	if c.Account == "" {
		scope = "provider"
	}
	m.openings.WithLabelValues(c.Provider, scope).Inc()
}
