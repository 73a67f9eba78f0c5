// Package dashboard mounts the pages at /admin and /portal. They are rendered on the server, and
// work without scripts, and load nothing from another host. The packages operator, seller and portal each
// hold one reader's pages, and package ui holds what they share.
package dashboard

import (
	"context"
	"net/http"
	"path"
	"strings"

	"github.com/go-chi/chi/v5"

	"keyward/internal/consumer"
	"keyward/internal/event"
	"keyward/internal/event/webhook"
	"keyward/internal/license"
	"keyward/internal/license/certificate"
	"keyward/internal/mail"
	"keyward/internal/observe/requestlog"
	"keyward/internal/platform/postgres"
	"keyward/internal/platform/redisconn"
	"keyward/internal/platform/secret"
	"keyward/internal/provider/breaker"
	"keyward/internal/provider/drift"
	"keyward/internal/provider/local"
	"keyward/internal/provider/operation"
	"keyward/internal/provider/tuning"
	"keyward/internal/stripe"
	"keyward/internal/web/dashboard/operator"
	"keyward/internal/web/dashboard/portal"
	"keyward/internal/web/dashboard/seller"
	"keyward/internal/web/dashboard/ui"
	"keyward/internal/web/session"
)

// Deps is what the pages show and change.
type Deps struct {
	Host      ui.Host
	Keys      secret.Keyring
	Sessions  session.Store
	Consumers *consumer.Service
	// Providers are the names of the outside providers.
	Providers []string
	Licenses  func(c consumer.Consumer) (license.Service, error)
	Licensees license.LicenseeService
	Signer    *certificate.Signer
	Tallies   local.Tallies
	Reports   drift.Reports
	Tuning    *tuning.Store
	Journal   *operation.Journal
	Breakers  *breaker.Coordinator
	Requests  *requestlog.Log
	Events    event.Trail
	Webhooks  *webhook.Store
	Stripe    *stripe.Service
	Mail      *mail.Service
	Health    func(context.Context) (postgres.State, redisconn.State)
}

func (d Deps) shared() ui.Dashboard {
	return ui.Dashboard{
		Host: d.Host, Keys: d.Keys, Sessions: d.Sessions, Consumers: d.Consumers,
		Licenses: d.Licenses, Events: d.Events, Webhooks: d.Webhooks, Signer: d.Signer, Mail: d.Mail,
	}
}

// New returns the operator's and the seller's pages, to be mounted at /admin.
func New(d Deps) http.Handler {
	shared := d.shared()
	r := chi.NewRouter()
	r.Use(shared.Protect)
	r.NotFound(shared.Show(ui.Anyone, func(*ui.Visit) error { return ui.ErrNoSuchPage }))
	r.MethodNotAllowed(func(w http.ResponseWriter, req *http.Request) { leadToPage(r, w, req) })
	r.Get("/static/{file}", ui.ServeStatic)
	shared.SessionRoutes(r)
	operators := operator.Dashboard{
		Dashboard: shared, Providers: d.Providers, Reports: d.Reports, Tuning: d.Tuning, Journal: d.Journal,
		Breakers: d.Breakers, Requests: d.Requests, Health: d.Health,
	}
	seller.Dashboard{
		Dashboard: shared, Licensees: d.Licensees, Tallies: d.Tallies, Stripe: d.Stripe, Reports: d.Reports, Alerts: operators.Alerts,
	}.Routes(r)
	operators.Routes(r)
	return r
}

// Portal returns the customers' page, to be mounted at /portal.
func Portal(d Deps) http.Handler {
	return portal.Portal{Dashboard: d.shared(), Licensees: d.Licensees}.Handler()
}

// leadToPage handles a GET of a form's address, as happens after signing in again, or on Back.
// It redirects to the nearest page above that address.
func leadToPage(routes chi.Routes, w http.ResponseWriter, r *http.Request) {
	above := path.Dir(strings.TrimPrefix(r.URL.EscapedPath(), "/admin"))
	for len(above) > 1 && !routes.Match(chi.NewRouteContext(), http.MethodGet, above) {
		above = path.Dir(above)
	}
	if r.URL.RawQuery != "" {
		above += "?" + r.URL.RawQuery
	}
	http.Redirect(w, r, "/admin"+above, http.StatusSeeOther) //nolint:gosec // always below /admin
}
