package httpapi

import (
	"cmp"
	"net/http"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

// traced gives each request a span. The stock middleware would record the path,
// which may hold a license key.
func (s *Server) traced(next http.Handler) http.Handler {
	if s.Tracer == nil {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		e := &exchangeOf(r).entry
		ctx := propagation.TraceContext{}.Extract(r.Context(), propagation.HeaderCarrier(r.Header))
		ctx, span := s.Tracer.Start(ctx, e.Method, trace.WithSpanKind(trace.SpanKindServer))
		defer span.End()

		next.ServeHTTP(w, r.WithContext(ctx))

		span.SetName(e.Method + " " + routeOf(r))
		span.SetAttributes(
			attribute.String("http.request.method", e.Method),
			attribute.String("http.route", routeOf(r)),
			attribute.Int("http.response.status_code", cmp.Or(e.Status, http.StatusOK)),
			attribute.String("keyward.request_id", e.ID.String()),
			attribute.String("keyward.consumer_id", e.ConsumerID),
		)
		if e.Status >= http.StatusInternalServerError {
			span.SetStatus(codes.Error, e.Code)
		}
	})
}
