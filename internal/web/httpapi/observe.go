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

// exchange is a request's ResponseWriter, and what is learned about the request
// on its way.
type exchange struct {
	http.ResponseWriter
	client    netip.Addr
	uploads   *uploads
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

// observe gives a request its id and its deadline, and records it.
func (s *Server) observe(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		x := &exchange{ResponseWriter: w, client: findClient(r, s.TrustedProxies), uploads: &s.uploads}
		e := &x.entry
		e.ID, e.At, e.Method = uuid.Must(uuid.NewV7()), time.Now(), knownMethod(r.Method)
		w.Header().Set("X-Request-Id", e.ID.String())
		if s.draining.Load() {
			w.Header().Set("Connection", "close")
		}
		ctx, cancel := context.WithDeadline(r.Context(), e.At.Add(s.Deadline))
		defer cancel()

		next.ServeHTTP(x, r.WithContext(context.WithValue(x.prefetch.Attach(x.stopwatch.Attach(x.standby.Attach(ctx))), exchangeKey{}, x)))

		e.Status, e.Route = cmp.Or(e.Status, http.StatusOK), routeOf(r)
		e.Duration, e.Provider = time.Since(e.At), x.stopwatch.Total()
		if e.Refused() {
			e.Client = ratelimit.Client(x.client)
		}
		s.Requests.Record(*e)
		s.Metrics.Served(e)
	})
}

// routeOf returns the pattern that matched. Unlike the path, it holds no key.
func routeOf(r *http.Request) string {
	return cmp.Or(chi.RouteContext(r.Context()).RoutePattern(), requestlog.Unmatched)
}

var methods = []string{
	http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete, http.MethodOptions,
}

// knownMethod keeps a client's inventions out of logs and metrics.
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
