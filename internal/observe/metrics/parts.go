package metrics

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"keyward/internal/observe/requestlog"
	"keyward/internal/platform/postgres"
	"keyward/internal/platform/redisconn"
	"keyward/internal/provider/breaker"
	"keyward/internal/provider/operation"
)

// Parts are the components of a replica whose state is read at each scrape.
type Parts struct {
	DB       *postgres.DB
	Redis    *redisconn.Client
	Breakers *breaker.Coordinator
	Journal  *operation.Journal
	Requests *requestlog.Log
}

// Watch adds the parts' state to the metrics.
func (m *Metrics) Watch(p Parts) { m.registry.MustRegister(p) }

// Describe implements prometheus.Collector. It describes no metrics, because the
// set varies: a scrape leaves out those that could not be read from Postgres.
func (Parts) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (p Parts) Collect(out chan<- prometheus.Metric) {
	s := scrape{out}
	p.breakers(s)
	p.pools(s)
	s.counter("keyward_request_log_dropped_total", "Requests that found the log's buffer full.", float64(p.Requests.Dropped()), nil)

	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	db := p.DB.State(ctx)
	redis := p.Redis.State(ctx)
	backlog, err := p.Journal.Backlog(ctx)
	for _, b := range backlog {
		state := prometheus.Labels{"state": string(b.State)}
		s.gauge("keyward_operations_unresolved", "Unresolved operations, of all replicas.", float64(b.Count), state)
		s.gauge("keyward_operations_oldest_seconds", "Age of the oldest unresolved operation.", b.Oldest.Seconds(), state)
	}
	store := func(name, state string, up bool) {
		s.gauge("keyward_store_up", "Whether this replica can use a store.", oneIf(up), prometheus.Labels{"store": name})
		s.gauge("keyward_store_state", "1 for the state that a store is in.", 1, prometheus.Labels{"store": name, "state": state})
	}
	store("postgres", string(db), err == nil && db == postgres.Writable)
	if standby := p.DB.StandbyState(ctx); standby != "" {
		store("standby", string(standby), standby == postgres.Writable)
	}
	store("redis", string(redis), redis == redisconn.Usable)
}

func (p Parts) breakers(s scrape) {
	for _, status := range p.Breakers.Statuses() {
		accounts := map[breaker.State]float64{}
		for _, a := range status.Accounts {
			accounts[a.State]++
		}
		for _, state := range []breaker.State{breaker.Closed, breaker.Open, breaker.HalfOpen, breaker.Held} {
			labels := prometheus.Labels{"provider": status.Provider, "state": string(state)}
			s.gauge("keyward_breaker_state", "1 for the state that a provider's breaker is in.", oneIf(status.State == state), labels)
			if state == breaker.Open || state == breaker.HalfOpen {
				s.gauge("keyward_account_breakers", "Accounts whose breaker is not closed.", accounts[state], labels)
			}
		}
	}
}

func (p Parts) pools(s scrape) {
	pool := func(store string, busy, idle, limit, waits float64) {
		const help = "Connections in a pool."
		s.gauge("keyward_pool_connections", help, busy, prometheus.Labels{"store": store, "state": "busy"})
		s.gauge("keyward_pool_connections", help, idle, prometheus.Labels{"store": store, "state": "idle"})
		s.gauge("keyward_pool_size", "The most connections that a pool may have.", limit, prometheus.Labels{"store": store})
		s.counter("keyward_pool_waits_total", "Times that no connection was free.", waits, prometheus.Labels{"store": store})
	}
	db := p.DB.Usage()
	redis := p.Redis.PoolStats()
	pool("postgres", float64(db.Busy), float64(db.Idle), float64(db.Limit), float64(db.Waits))
	pool("redis", max(0, float64(redis.TotalConns)-float64(redis.IdleConns)), float64(redis.IdleConns),
		float64(p.Redis.Options().PoolSize), float64(redis.WaitCount))
}

type scrape struct{ out chan<- prometheus.Metric }

func (s scrape) gauge(name, help string, value float64, labels prometheus.Labels) {
	s.out <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, labels), prometheus.GaugeValue, value)
}

func (s scrape) counter(name, help string, value float64, labels prometheus.Labels) {
	s.out <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, labels), prometheus.CounterValue, value)
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
