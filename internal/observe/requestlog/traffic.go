package requestlog

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

// trafficKept is how far back Traffic can look.
const trafficKept = 48 * time.Hour

// Traffic is one route's requests in one minute.
type Traffic struct {
	Minute time.Time
	// Route has its method in front.
	Route string
	Sum
}

// maxSums bounds what piles up while Postgres is down: hours of traffic, in 2 MiB.
const maxSums = 4096

// sums is the traffic that has not been written yet.
type sums map[routeMinute]*Sum

type routeMinute struct {
	minute        int64
	method, route string
}

// Unmatched is the route of a request whose path or method no route has.
const Unmatched = "unmatched"

// count adds a request of the API to its minute, even one that missed its route.
// Health checks and the dashboard itself would only drown those.
func (all sums) count(e *Entry) {
	if !strings.HasPrefix(e.Route, "/api/") && !strings.HasPrefix(e.Route, "/.well-known/") && e.Route != Unmatched {
		return
	}
	k := routeMinute{e.minute(), e.Method, e.Route}
	s := all[k]
	if s == nil {
		if len(all) == maxSums {
			return
		}
		s = &Sum{}
		all[k] = s
	}
	s.count(e)
}

func (all sums) addTo(ctx context.Context, tx pgx.Tx) error {
	// Every replica locks the rows in one order, so none can deadlock.
	for _, k := range slices.SortedFunc(maps.Keys(all), func(a, b routeMinute) int {
		return cmp.Or(cmp.Compare(a.minute, b.minute), cmp.Compare(a.route, b.route), cmp.Compare(a.method, b.method))
	}) {
		s := all[k]
		_, err := tx.Exec(ctx, `
			INSERT INTO traffic AS t VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19)
			ON CONFLICT (minute, route) DO UPDATE SET requests = t.requests + $3, refused = t.refused + $4,
				own_errors = t.own_errors + $5, postgres_errors = t.postgres_errors + $6, provider_errors = t.provider_errors + $7,
				cache_hits = t.cache_hits + $8, cache_misses = t.cache_misses + $9, cache_stale = t.cache_stale + $10,
				duration_us = t.duration_us + $11, provider_us = t.provider_us + $12,
				token_errors = t.token_errors + $14, withheld = t.withheld + $15, slowest_us = greatest(t.slowest_us, $16),
				own_error_at = greatest(t.own_error_at, $17), postgres_error_at = greatest(t.postgres_error_at, $18), served_at = greatest(t.served_at, $19),
				buckets = ARRAY(SELECT was + added FROM unnest(t.buckets, $13) b (was, added))`,
			time.Unix(k.minute*60, 0), k.method+" "+k.route, s.Requests, s.Refused, s.OwnErrors, s.PostgresErrors, s.ProviderErrors,
			s.CacheHits, s.CacheMisses, s.CacheStale, s.Duration.Microseconds(), s.Provider.Microseconds(), s.Buckets[:],
			s.TokenErrors, s.Withheld, s.Slowest.Microseconds(), s.OwnErrorAt, s.PostgresErrorAt, s.ServedAt)
		if err != nil {
			return err
		}
	}
	return nil
}

// Traffic visits every route's minutes since the given one. Its cost depends on
// the span alone, and not on the number of requests.
func (l *Log) Traffic(ctx context.Context, since time.Time, visit func(*Traffic)) error {
	var t Traffic
	var durationMicros, providerMicros int64
	rows, _ := l.db.Query(ctx, `
		SELECT minute, route, requests, refused, own_errors, postgres_errors, provider_errors,
			cache_hits, cache_misses, cache_stale, duration_us, provider_us, buckets,
			token_errors, withheld, slowest_us * 1000, own_error_at, postgres_error_at, served_at
		FROM traffic WHERE minute >= $1`, since)
	_, err := pgx.ForEachRow(rows, []any{
		&t.Minute, &t.Route, &t.Requests, &t.Refused, &t.OwnErrors, &t.PostgresErrors, &t.ProviderErrors,
		&t.CacheHits, &t.CacheMisses, &t.CacheStale, &durationMicros, &providerMicros, &t.Buckets,
		&t.TokenErrors, &t.Withheld, &t.Slowest, &t.OwnErrorAt, &t.PostgresErrorAt, &t.ServedAt,
	}, func() error {
		t.Duration, t.Provider = time.Duration(durationMicros)*time.Microsecond, time.Duration(providerMicros)*time.Microsecond
		if t.Slowest == 0 {
			t.Slowest = t.lastEdge()
		}
		visit(&t)
		return nil
	})
	return err
}
