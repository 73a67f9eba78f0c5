// Package tracing sends OpenTelemetry traces over OTLP/HTTP, as the standard
// OTEL_ variables direct. Without an endpoint it costs nothing.
package tracing

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/go-logr/logr/funcr"
	"github.com/jackc/pgx/v5"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

// Traces is the source of spans.
type Traces struct {
	provider *sdk.TracerProvider // nil if traces are off
}

// Start turns traces on if the settings ask for them. It reads the process's
// environment rather than Keyward's config, because the SDK does so too.
func Start(ctx context.Context, log *slog.Logger) (*Traces, error) {
	if !enabled(log) {
		return &Traces{}, nil
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { log.Warn("tracing has a problem", "error", err) }))
	const warnings = 1 // The SDK reports a setting that it ignores at this verbosity.
	otel.SetLogger(funcr.New(func(_, text string) { log.Warn("tracing has a problem", "error", text) }, funcr.Options{Verbosity: warnings}))

	exporter, err := otlptracehttp.New(ctx, otlptracehttp.WithEncoding(encoding(log)))
	if err != nil {
		return nil, fmt.Errorf("the OTEL_EXPORTER_OTLP settings: %w", err)
	}
	service, err := resource.New(ctx, resource.WithAttributes(attribute.String("service.name", "keyward")), resource.WithFromEnv())
	if err != nil {
		log.Warn("a part of OTEL_RESOURCE_ATTRIBUTES is ignored", "error", err)
	}
	return &Traces{provider: sdk.NewTracerProvider(sdk.WithBatcher(exporter), sdk.WithResource(service))}, nil
}

// Tracer returns the tracer for requests, or nil if traces are off.
func (t *Traces) Tracer() trace.Tracer {
	if t.provider == nil {
		return nil
	}
	return t.provider.Tracer("keyward")
}

// Statements returns the pgx tracers that give each Postgres statement a span.
func (t *Traces) Statements() []pgx.QueryTracer {
	if t.provider == nil {
		return nil
	}
	return []pgx.QueryTracer{statements{}}
}

// Close sends the spans that are left, without holding up a shutdown for long.
func (t *Traces) Close() {
	if t.provider != nil {
		ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
		defer cancel()
		_ = t.provider.Shutdown(ctx)
	}
}
