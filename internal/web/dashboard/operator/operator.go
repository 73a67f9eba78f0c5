// Package operator is the dashboard's pages for whoever runs Keyward: health, consumers and
// their tokens, provider accounts, webhooks, and the logs of requests, events and operations.
package operator

import (
	"context"
	"embed"
	"html/template"

	"keyward/internal/consumer"
	"keyward/internal/event"
	"keyward/internal/observe/requestlog"
	"keyward/internal/platform/postgres"
	"keyward/internal/platform/redisconn"
	"keyward/internal/provider/breaker"
	"keyward/internal/provider/drift"
	"keyward/internal/provider/operation"
	"keyward/internal/provider/tuning"
	"keyward/internal/web/dashboard/ui"
)

// Dashboard is the operator's part of the dashboard.
type Dashboard struct {
	ui.Dashboard
	// Providers are the names of the outside providers.
	Providers []string
	Reports   drift.Reports
	Tuning    *tuning.Store
	Journal   *operation.Journal
	Breakers  *breaker.Coordinator
	Requests  *requestlog.Log
	Health    func(context.Context) (postgres.State, redisconn.State)
}

//go:embed templates
var files embed.FS

var templates = ui.NewTemplates(files, template.FuncMap{
	"abilities":    func() []string { return consumer.AllAbilities().Names() },
	"eventTypes":   event.Types,
	"consumerForm": newConsumerForm,
	"rulingForm":   newRulingForm,
})
