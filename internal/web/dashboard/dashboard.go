// Package dashboard is the pages at /admin, and the customers' at /portal. They
// are rendered on the server, and have no script and nothing from another host.
package dashboard

import (
	"context"
	"net/http"

	"keyward/internal/consumer"
	"keyward/internal/consumer/auth"
	"keyward/internal/event"
	"keyward/internal/event/webhook"
	"keyward/internal/fault"
	"keyward/internal/license"
	"keyward/internal/license/certificate"
	"keyward/internal/observe/requestlog"
	"keyward/internal/platform/postgres"
	"keyward/internal/platform/redisconn"
	"keyward/internal/platform/secret"
	"keyward/internal/provider/breaker"
	"keyward/internal/provider/drift"
	"keyward/internal/provider/local"
	"keyward/internal/provider/operation"
	"keyward/internal/provider/tuning"
	"keyward/internal/web/session"
	"keyward/internal/web/transfer"
)

// Host is the API server that the pages are mounted in, and whose limits they share.
type Host interface {
	// Identify admits the holder of a token, and returns r with it as the actor.
	Identify(r *http.Request, token consumer.Hash) (auth.Caller, *http.Request, error)
	// AdmitLicensee is Identify for someone without a token, who is limited by address.
	AdmitLicensee(r *http.Request, consumerID string) (*http.Request, error)
	ReadBody(r *http.Request) ([]byte, error)
	BeginImport(r *http.Request) (end func(), err error)
	Export(w http.ResponseWriter, r *http.Request, licenses license.Service, format transfer.Format) error
	// Explain returns what may be shown of an error, and its status.
	Explain(r *http.Request, err error) (*fault.Error, int)
}

// Deps is what the pages show and change.
type Deps struct {
	Host      Host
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
	Health    func(context.Context) (postgres.State, redisconn.State)
}

type dashboard struct{ Deps }

const policy = "default-src 'none'; style-src 'self'; img-src data:; form-action 'self'; frame-ancestors 'none'; base-uri 'none'"

// protect refuses forms that another site has made the browser send.
func (d dashboard) protect(next http.Handler) http.Handler {
	crossOrigin := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", policy)
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "same-origin")
		h.Set("Cache-Control", "no-store")
		if crossOrigin.Check(r) != nil {
			d.fail(&visit{Request: r, w: w}, fault.New(fault.Forbidden, "the form was sent from another site"))
		} else {
			next.ServeHTTP(w, r)
		}
	})
}
