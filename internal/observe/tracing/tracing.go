// Package tracing sends OpenTelemetry traces over OTLP/HTTP, as the standard
// OTEL_ variables direct. Without an endpoint it costs nothing.
package tracing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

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

// Start reads the process's environment, as the SDK itself does.
func Start(ctx context.Context, log *slog.Logger) (*Traces, error) {
	if on, err := wanted(); !on {
		return &Traces{}, err
	}
	exporter, err := otlptracehttp.New(ctx)
	if err != nil {
		return nil, fmt.Errorf("the OTEL_EXPORTER_OTLP settings: %w", err)
	}
	service, err := resource.New(ctx, resource.WithAttributes(attribute.String("service.name", "keyward")), resource.WithFromEnv())
	if err != nil {
		return nil, fmt.Errorf("OTEL_RESOURCE_ATTRIBUTES: %w", err)
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { log.Warn("traces were not sent", "error", err) }))
	return &Traces{provider: sdk.NewTracerProvider(sdk.WithBatcher(exporter), sdk.WithResource(service))}, nil
}

func wanted() (bool, error) {
	otlp := func(name string) string {
		return cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name))
	}
	switch exporter := os.Getenv("OTEL_TRACES_EXPORTER"); {
	case strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true"), exporter == "none", exporter == "" && otlp("ENDPOINT") == "":
		return false, nil
	case exporter != "" && exporter != "otlp":
		return false, errors.New("OTEL_TRACES_EXPORTER must be otlp or none")
	case cmp.Or(otlp("PROTOCOL"), "http/protobuf") != "http/protobuf":
		return false, errors.New("OTEL_EXPORTER_OTLP_PROTOCOL must be http/protobuf")
	}
	return true, nil
}

// Tracer returns the tracer for requests, or nil if traces are off.
func (t *Traces) Tracer() trace.Tracer {
	if t.provider == nil {
		return nil
	}
	return t.provider.Tracer("keyward")
}

// Statements returns what gives Postgres statements their spans.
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
