package tracing_test

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/observe/tracing"
)

func TestSettingsAreReadInAnyCaseAndBadOnesOnlyWarn(t *testing.T) {
	for setting, want := range map[string]struct {
		on      bool
		warning string
	}{
		"OTEL_TRACES_EXPORTER=NONE":                 {},
		"OTEL_SDK_DISABLED=True":                    {},
		"OTEL_TRACES_EXPORTER=Otlp":                 {on: true},
		"OTEL_EXPORTER_OTLP_PROTOCOL=HTTP/Protobuf": {on: true},
		"OTEL_TRACES_SAMPLER=ALWAYS_ON":             {on: true},
		"OTEL_TRACES_EXPORTER=otlp, zipkin":         {true, "zipkin"},
		"OTEL_SDK_DISABLED=yes":                     {true, "OTEL_SDK_DISABLED"},
		"OTEL_EXPORTER_OTLP_PROTOCOL=grpc":          {true, "grpc"},
		"OTEL_EXPORTER_OTLP_COMPRESSION=zip":        {true, "OTEL_EXPORTER_OTLP_COMPRESSION"},
		"OTEL_EXPORTER_OTLP_TIMEOUT=soon":           {true, "TIMEOUT"},
		"OTEL_TRACES_SAMPLER=some":                  {true, "sampler"},
		"OTEL_RESOURCE_ATTRIBUTES=novalue":          {true, "OTEL_RESOURCE_ATTRIBUTES"},
	} {
		t.Run(setting, func(t *testing.T) {
			name, value, _ := strings.Cut(setting, "=")
			t.Setenv(name, value)
			t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", "http://collector.invalid") // no span is made, so none is sent
			var log strings.Builder
			traces, err := tracing.Start(t.Context(), slog.New(slog.NewTextHandler(&log, nil)))
			require.NoError(t, err)
			defer traces.Close()
			assert.Equal(t, want.on, traces.Tracer() != nil)
			assert.Contains(t, log.String(), want.warning)
			assert.Equal(t, want.warning == "", log.Len() == 0, log.String())
		})
	}
}
