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
	// Route is the method and the pattern, such as "GET /api/me".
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

// count adds an API request, or a request that matched no route, to its minute.
// Health checks and the dashboard are left out, because they would drown out the API's traffic.
func (all sums) count(e *Entry) {
	if !strings.HasPrefix(e.Route, "/api/") && !strings.HasPrefix(e.Route, "/.well-known/") && e.Route != Unmatched {
		return
	}
	k := routeMinute{minute: e.minute(), method: e.Method, route: e.Route}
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

// addTraffic adds a Sum to the row of its minute and route.
const addTraffic = `
	INSERT INTO traffic AS t (minute, route, requests, refused, own_errors, postgres_errors, provider_errors, token_errors, withheld,
		cache_hits, cache_misses, cache_stale, duration_us, provider_us, slowest_us, buckets, own_error_at, postgres_error_at, served_at)
	VALUES (@minute, @route, @requests, @refused, @own_errors, @postgres_errors, @provider_errors, @token_errors, @withheld,
		@cache_hits, @cache_misses, @cache_stale, @duration_us, @provider_us, @slowest_us, @buckets, @own_error_at, @postgres_error_at, @served_at)
	ON CONFLICT (minute, route) DO UPDATE SET
		requests = t.requests + excluded.requests,
		refused = t.refused + excluded.refused,
		own_errors = t.own_errors + excluded.own_errors,
		postgres_errors = t.postgres_errors + excluded.postgres_errors,
		provider_errors = t.provider_errors + excluded.provider_errors,
		token_errors = t.token_errors + excluded.token_errors,
		withheld = t.withheld + excluded.withheld,
		cache_hits = t.cache_hits + excluded.cache_hits,
		cache_misses = t.cache_misses + excluded.cache_misses,
		cache_stale = t.cache_stale + excluded.cache_stale,
		duration_us = t.duration_us + excluded.duration_us,
		provider_us = t.provider_us + excluded.provider_us,
		slowest_us = greatest(t.slowest_us, excluded.slowest_us),
		own_error_at = greatest(t.own_error_at, excluded.own_error_at),
		postgres_error_at = greatest(t.postgres_error_at, excluded.postgres_error_at),
		served_at = greatest(t.served_at, excluded.served_at),
		buckets = ARRAY(SELECT stored + added FROM unnest(t.buckets, excluded.buckets) b (stored, added))`

func (all sums) addTo(ctx context.Context, tx pgx.Tx) error {
	// Every replica locks the rows in the same order, so that replicas cannot deadlock.
	keys := slices.SortedFunc(maps.Keys(all), func(a, b routeMinute) int {
		return cmp.Or(cmp.Compare(a.minute, b.minute), cmp.Compare(a.route, b.route), cmp.Compare(a.method, b.method))
	})
	for _, k := range keys {
		s := all[k]
		_, err := tx.Exec(ctx, addTraffic, pgx.StrictNamedArgs{
			"minute":            time.Unix(k.minute*60, 0),
			"route":             k.method + " " + k.route,
			"requests":          s.Requests,
			"refused":           s.Refused,
			"own_errors":        s.OwnErrors,
			"postgres_errors":   s.PostgresErrors,
			"provider_errors":   s.ProviderErrors,
			"token_errors":      s.TokenErrors,
			"withheld":          s.Withheld,
			"cache_hits":        s.CacheHits,
			"cache_misses":      s.CacheMisses,
			"cache_stale":       s.CacheStale,
			"duration_us":       s.Duration.Microseconds(),
			"provider_us":       s.Provider.Microseconds(),
			"slowest_us":        s.Slowest.Microseconds(),
			"buckets":           s.Buckets[:],
			"own_error_at":      s.OwnErrorAt,
			"postgres_error_at": s.PostgresErrorAt,
			"served_at":         s.ServedAt,
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Traffic calls visit for each route and minute since the given time. Its cost
// depends on the length of that period, and not on the number of requests.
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
		t.Duration = time.Duration(durationMicros) * time.Microsecond
		t.Provider = time.Duration(providerMicros) * time.Microsecond
		visit(&t)
		return nil
	})
	return err
}
