package app_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"

	"keyward/internal/provider/statamicsim"
	"keyward/internal/testkit/apptest"
)

func TestMetricsCountWhatHappenedAndNameNobody(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Statamic()
	made := shop.Issue(t, "shop.example.com")
	c.Sim.Script("GET", statamicsim.Fault{Status: 503})
	shop.Get(made.Path()).Is(t, 200)
	shop.Get(licenses+"/"+made.Key).Is(t, 200)
	shop.Get("/invented").Is(t, 404)
	shop.Do("INVENTED", licenses, "").Is(t, 405)
	c.Admin.Post(breakers+"/statamic/hold", "").Is(t, 200)
	shop.Async().Post(licenses, apptest.AnotherOrder).Is(t, 202)
	shop.Get("/metrics").Is(t, 404)

	for _, line := range []string{
		`keyward_requests_total{method="GET",route="/api/licenses/{license}",status="200"} 2`,
		`keyward_requests_total{method="GET",route="unmatched",status="404"} 2`,
		`keyward_provider_attempt_duration_seconds_count{outcome="overloaded",provider="statamic"} 1`,
		`keyward_provider_retries_total{provider="statamic"} 1`,
		`keyward_cache_reads_total{outcome="hit"} 1`,
		`keyward_cache_reads_total{outcome="miss"} 1`,
		`keyward_breaker_state{provider="statamic",state="held"} 1`,
		`keyward_operations_unresolved{state="queued"} 1`,
		`keyward_request_log_dropped_total 0`,
		`keyward_store_up{store="redis"} 1`,
	} {
		apptest.AwaitMetric(t, c.Replica, line)
	}
	metrics := apptest.Scrape(t, c.Replica)
	assert.Contains(t, metrics, `keyward_operations_oldest_seconds{state="queued"}`)
	assert.Contains(t, metrics, `keyward_pool_connections{state="busy",store="postgres"}`)
	for _, unbounded := range []string{shop.ID, shop.Account, "statamic:", made.ID, made.Key, "invented", "INVENTED"} {
		assert.NotContains(t, metrics, unbounded)
	}
}

// The exporter reads the process's environment, so this test runs alone.
func TestTracesReachTheCollectorWithoutSecrets(t *testing.T) {
	batches := make(chan []byte, 100)
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "/v1/traces", r.URL.Path)
		batch, _ := io.ReadAll(r.Body)
		batches <- batch
	}))
	defer collector.Close()
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.URL)
	t.Setenv("OTEL_SERVICE_NAME", "named-by-the-operator")

	c := apptest.Start(t)
	shop := c.Statamic()
	const traceID = "sixteen-byte-id!"
	made := shop.With("Traceparent", fmt.Sprintf("00-%x-00f067aa0ba902b7-01", traceID)).Issue(t, "shop.example.com")
	c.Sim.Script("PATCH", statamicsim.Fault{Reset: true})
	shop.Patch(licenses+"/"+made.Key, `{"name": "Renamed"}`).Is(t, 200)
	c.Replica.Stop()

	var sent []byte // protobuf, in which strings stand as they are
	for len(batches) > 0 {
		sent = append(sent, <-batches...)
	}
	for _, want := range []string{"named-by-the-operator", traceID, "PATCH /api/licenses/{license}", "statamic PATCH", "interrupted", "db.query.text"} {
		assert.Contains(t, string(sent), want)
	}
	for _, secret := range []string{made.Key, shop.Token, shop.Account} {
		assert.NotContains(t, string(sent), secret)
	}
}
