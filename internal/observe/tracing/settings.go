package tracing

import (
	"cmp"
	"log/slog"
	"os"
	"slices"
	"strings"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
)

// enabled reports whether the settings turn traces on.
func enabled(log *slog.Logger) bool {
	disabled := slices.Contains(choices(log, "OTEL_SDK_DISABLED", "true", "false"), "true")
	exporters := choices(log, "OTEL_TRACES_EXPORTER", "otlp", "none")
	if disabled || slices.Contains(exporters, "none") {
		return false
	}
	endpoint := cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"), os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT"))
	return len(exporters) > 0 || strings.TrimSpace(endpoint) != ""
}

// choices returns the known values in a comma-separated variable. As the OpenTelemetry
// specification asks, it ignores letter case and warns of each unknown value.
func choices(log *slog.Logger, name string, known ...string) (chosen []string) {
	for value := range strings.SplitSeq(strings.ToLower(os.Getenv(name)), ",") {
		value = strings.TrimSpace(value)
		if slices.Contains(known, value) {
			chosen = append(chosen, value)
		} else if value != "" {
			log.Warn(name+" must be "+strings.Join(known, " or "), "ignored", value)
		}
	}
	return chosen
}

// encoding reads the protocol setting. The exporter could read it too, but accepts only lower case.
func encoding(log *slog.Logger) otlptracehttp.Encoding {
	protocols := slices.Concat(
		choices(log, "OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", "http/protobuf", "http/json"),
		choices(log, "OTEL_EXPORTER_OTLP_PROTOCOL", "http/protobuf", "http/json"))
	if cmp.Or(protocols...) == "http/json" {
		return otlptracehttp.EncodingJSON
	}
	return otlptracehttp.EncodingProtobuf
}
