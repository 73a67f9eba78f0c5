package httpapi

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"runtime/debug"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/google/uuid"

	"keyward/internal/observe/requestlog"
	"keyward/internal/observe/stopwatch"
	"keyward/internal/platform/postgres"
	"keyward/internal/platform/ratelimit"
	"keyward/internal/platform/redisconn"
)

// exchange wraps a request's ResponseWriter, and holds the state that the middleware and the handler
// share for that request.
type exchange struct {
	http.ResponseWriter
	client    netip.Addr
	uploads   *uploadLimits
	body      []byte
	bodyErr   error
	entry     requestlog.Entry
	stopwatch stopwatch.Stopwatch
	prefetch  redisconn.Prefetch
	standby   postgres.StandbyUse
}

type exchangeKey struct{}

func exchangeOf(r *http.Request) *exchange { return r.Context().Value(exchangeKey{}).(*exchange) }

func (x *exchange) WriteHeader(status int) {
	x.entry.Status = cmp.Or(x.entry.Status, status)
	x.ResponseWriter.WriteHeader(status)
}

func (x *exchange) Unwrap() http.ResponseWriter { return x.ResponseWriter }

// observe gives a request its id and its deadline. When the handler has returned, observe adds the
// request to the request log and the metrics.
func (s *Server) observe(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		x := &exchange{ResponseWriter: w, client: findClient(r, s.TrustedProxies), uploads: &s.uploads}
		e := &x.entry
		e.ID = uuid.Must(uuid.NewV7())
		e.At = time.Now()
		e.Method = knownMethod(r.Method)
		w.Header().Set("X-Request-Id", e.ID.String())
		if s.draining.Load() {
			w.Header().Set("Connection", "close")
		}
		ctx, cancel := context.WithDeadline(r.Context(), e.At.Add(s.Deadline))
		defer cancel()
		ctx = x.standby.Attach(ctx)
		ctx = x.stopwatch.Attach(ctx)
		ctx = x.prefetch.Attach(ctx)
		ctx = context.WithValue(ctx, exchangeKey{}, x)

		next.ServeHTTP(x, r.WithContext(ctx))

		e.Status = cmp.Or(e.Status, http.StatusOK)
		e.Route = routeOf(r)
		e.Duration = time.Since(e.At)
		e.Provider = x.stopwatch.Total()
		if e.Refused() {
			e.Client = ratelimit.Client(x.client)
		}
		s.Requests.Record(*e)
		s.Metrics.Served(e)
	})
}

// routeOf returns the route pattern that matched. The pattern is safe to log, whereas the path may
// hold a license key.
func routeOf(r *http.Request) string {
	return cmp.Or(chi.RouteContext(r.Context()).RoutePattern(), requestlog.Unmatched)
}

var methods = []string{
	http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete, http.MethodOptions,
}

// knownMethod returns "OTHER" for a method that the API does not use, so that a client cannot put
// arbitrary text into logs and metrics.
func knownMethod(method string) string {
	for _, known := range methods {
		if method == known {
			return known
		}
	}
	return "OTHER"
}

func (s *Server) recoverPanics(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer func() {
			if cause := recover(); cause != nil {
				s.fail(w, r, fmt.Errorf("panic: %v\n%s", cause, debug.Stack()))
			}
		}()
		next.ServeHTTP(w, r)
	})
}
