// Package httpapi is Keyward's REST API. A handler decodes the request, calls a use case and encodes
// the result. An error that a handler returns becomes a problem document.
package httpapi

import (
	"context"
	"log/slog"
	"net/http"
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/go-chi/chi/v5"
	"go.opentelemetry.io/otel/trace"

	"keyward/api"
	"keyward/internal/consumer"
	"keyward/internal/consumer/auth"
	"keyward/internal/event"
	"keyward/internal/event/webhook"
	"keyward/internal/license"
	"keyward/internal/license/certificate"
	"keyward/internal/mail"
	"keyward/internal/observe/metrics"
	"keyward/internal/observe/requestlog"
	"keyward/internal/platform/memo"
	"keyward/internal/platform/postgres"
	"keyward/internal/platform/ratelimit"
	"keyward/internal/provider/breaker"
	"keyward/internal/provider/drift"
	"keyward/internal/provider/operation"
	"keyward/internal/provider/tuning"
	"keyward/internal/stripe"
	"keyward/internal/web/apidocs"
)

// Deps holds the services and settings that the handlers use.
type Deps struct {
	Log       *slog.Logger
	Auth      *auth.Authenticator
	Consumers *consumer.Service
	// Licenses returns the use cases on a consumer's account.
	Licenses  func(c consumer.Consumer) (license.Service, error)
	Licensees license.LicenseeService
	Signer    *certificate.Signer
	Limiter   *ratelimit.Limiter
	// PublicRate is how many requests a minute each address may send to the routes that need no token.
	PublicRate int
	Journal    *operation.Journal
	Events     event.Trail
	Webhooks   *webhook.Store
	Stripe     *stripe.Service
	Mail       *mail.Service
	Requests   *requestlog.Log
	Breakers   *breaker.Coordinator
	Tuning     *tuning.Store
	Reports    drift.Reports
	Metrics    *metrics.Metrics
	// Tracer is nil if traces are off.
	Tracer trace.Tracer
	Health Health
	// Standby returns the state of the Postgres standby, or "" if no standby is configured.
	Standby func(context.Context) postgres.State
	// Deadline bounds every request.
	Deadline       time.Duration
	TrustedProxies []netip.Prefix
}

// Server routes and answers requests.
type Server struct {
	Deps
	Router   *chi.Mux
	pages    memo.Cache[*encodedPage]
	refusals memo.Cache[refusal]
	uploads  uploadLimits
	streams  concurrencyLimit
	imports  concurrencyLimit
	exports  concurrencyLimit
	draining atomic.Bool
}

// New returns the API.
func New(deps Deps) *Server {
	const (
		read   = consumer.ReadLicenses
		write  = consumer.WriteLicenses
		remove = consumer.DeleteLicenses
		admin  = consumer.ManageConsumers
	)
	r := chi.NewRouter()
	s := &Server{
		Deps:     deps,
		Router:   r,
		pages:    memo.New[*encodedPage](maxPageBytes),
		refusals: memo.New[refusal](maxRefusals),
		uploads: uploadLimits{
			authenticated: newConcurrencyLimit(maxUploads, maxUploadsPerSender),
			anonymous:     newConcurrencyLimit(maxUploads, maxUploadsPerSender),
		},
		streams: newConcurrencyLimit(maxStreams, maxStreamsPerConsumer),
		imports: newQueueingLimit(maxImports, maxImportsPerConsumer),
		exports: newConcurrencyLimit(maxExports, maxExportsPerConsumer),
	}
	r.Use(s.observe, s.traced, s.recoverPanics, tidyPath)
	r.NotFound(s.open(notFound))
	r.MethodNotAllowed(s.open(s.methodNotAllowed))

	r.Get("/api/me", s.with(s.me))
	r.Get("/api/licenses", s.withQuery(s.listLicenses, read))
	r.Post("/api/licenses", s.with(s.createLicense, write))
	r.Get("/api/licenses/{license}", s.with(s.getLicense, read))
	r.Patch("/api/licenses/{license}", s.with(s.updateLicense, write))
	r.Delete("/api/licenses/{license}", s.with(s.deleteLicense, remove))
	r.Post("/api/licenses/{license}/suspend", s.with(s.setSuspended(true), write))
	r.Post("/api/licenses/{license}/reinstate", s.with(s.setSuspended(false), write))
	r.Post("/api/licenses/{license}/rotate", s.with(withoutBody(s.rotateLicense), write))
	r.Post("/api/licenses/{license}/send-key", s.with(withoutBody(s.sendKey), write))
	r.Post("/api/licenses/{license}/renew", s.with(s.renewLicense, write))
	r.Post("/api/licenses/{license}/usage", s.with(s.changeMeter(license.Service.Use), write))
	r.Get("/api/licenses/{license}/activations", s.withQuery(s.listActivations, read))
	r.Post("/api/licenses/{license}/activations", s.with(s.importActivation, write))
	r.Delete("/api/licenses/{license}/activations/{id}", s.with(s.deleteActivation, write))
	r.Post("/api/licenses/{license}/top-up", s.with(s.changeMeter(license.Service.TopUp), write))
	r.Get("/api/licenses/{license}/outstanding-certificates", s.with(s.getOutstandingCertificates, read))
	r.Delete("/api/licenses/{license}/outstanding-certificates", s.with(s.clearOutstandingCertificates, write))
	r.Get("/api/licenses/{license}/payments", s.withQuery(s.listPayments, read))
	r.Post("/api/payments", s.with(s.createPayment, write))
	r.Post("/api/payments/{payment}/refund", s.with(withoutBody(s.refundPayment), write))
	r.Post("/api/imports", s.withQuery(s.importLicenses, write))
	r.Get("/api/export", s.withQuery(s.exportLicenses, read))

	r.Get("/api/plans", s.withQuery(s.listPlans, read))
	r.Post("/api/plans", s.with(s.createPlan, write))
	r.Get("/api/plans/{plan}", s.with(s.getPlan, read))
	r.Patch("/api/plans/{plan}", s.with(s.updatePlan, write))
	r.Delete("/api/plans/{plan}", s.with(s.deletePlan, remove))
	r.Get("/api/operations", s.withQuery(s.listOwnOperations, read, write))
	r.Get("/api/operations/{id}", s.with(s.getOwnOperation, read, write))
	r.Post("/api/operations/{id}/cancel", s.with(withoutBody(s.cancelOperation), write))
	r.Get("/api/inventory", s.withQuery(s.listInventory, read))
	r.Get("/api/events", s.withQuery(s.listOwnEvents, read))
	r.Get("/api/webhooks", s.withQuery(asOwner(s.listWebhooks), write))
	r.Post("/api/webhooks", s.with(asOwner(s.createWebhook), write))
	r.Patch("/api/webhooks/{webhook_id}", s.with(asOwner(s.switchWebhook), write))
	r.Delete("/api/webhooks/{webhook_id}", s.with(asOwner(s.deleteWebhook), write))
	r.Get("/api/webhooks/{webhook_id}/attempts", s.withQuery(asOwner(s.listAttempts), write))
	r.Post("/api/webhooks/{webhook_id}/events/{event_id}/resend", s.with(withoutBody(asOwner(s.resendEvent)), write))

	r.Get("/api/stripe", s.with(s.getStripe, read))
	r.Put("/api/stripe", s.with(s.putStripe, write))
	r.Delete("/api/stripe", s.with(s.deleteStripe, remove))
	r.Get("/api/stripe/events", s.withQuery(s.listKeptEvents, read))
	r.Post("/api/stripe/events/{event_id}/apply", s.with(s.applyKeptEvent, write))
	r.Delete("/api/stripe/events/{event_id}", s.with(s.dismissKeptEvent, remove))
	r.Post("/api/stripe/{consumer}", s.open(s.receiveStripeEvent))

	r.Get("/api/consumers", s.withQuery(s.listConsumers, admin))
	r.Post("/api/consumers", s.with(s.createConsumer, admin))
	r.Get("/api/consumers/{id}", s.with(s.getConsumer, admin))
	r.Patch("/api/consumers/{id}", s.with(s.updateConsumer, admin))
	r.Delete("/api/consumers/{id}", s.with(s.deleteConsumer, admin))
	r.Post("/api/consumers/{id}/check", s.with(withoutBody(s.checkConsumer), admin))
	r.Get("/api/consumers/{id}/provider-settings", s.with(s.getProviderSettings, admin))
	r.Put("/api/consumers/{id}/provider-settings", s.with(s.putProviderSettings, admin))
	r.Post("/api/consumers/{id}/breaker/hold", s.with(withoutBody(s.holdAccount(true)), admin))
	r.Post("/api/consumers/{id}/breaker/reset", s.with(withoutBody(s.holdAccount(false)), admin))
	r.Get("/api/consumers/{id}/tokens", s.withQuery(s.listTokens, admin))
	r.Post("/api/consumers/{id}/tokens", s.with(s.createToken, admin))
	r.Delete("/api/consumers/{id}/tokens/{token_id}", s.with(s.revokeToken, admin))
	r.Get("/api/consumers/{id}/signing-keys", s.with(s.listSigningKeys, admin))
	r.Post("/api/consumers/{id}/signing-keys/rotate", s.withQuery(withoutBody(s.rotateSigningKey), admin))
	r.Delete("/api/consumers/{id}/signing-keys/{kid}", s.withQuery(s.withdrawSigningKey, admin))
	r.Get("/api/consumers/{id}/webhooks", s.withQuery(asAdmin(s.listWebhooks), admin))
	r.Post("/api/consumers/{id}/webhooks", s.with(asAdmin(s.createWebhook), admin))
	r.Patch("/api/consumers/{id}/webhooks/{webhook_id}", s.with(asAdmin(s.switchWebhook), admin))
	r.Delete("/api/consumers/{id}/webhooks/{webhook_id}", s.with(asAdmin(s.deleteWebhook), admin))
	r.Get("/api/consumers/{id}/webhooks/{webhook_id}/attempts", s.withQuery(asAdmin(s.listAttempts), admin))
	r.Post("/api/consumers/{id}/webhooks/{webhook_id}/events/{event_id}/resend", s.with(withoutBody(asAdmin(s.resendEvent)), admin))
	r.Get("/api/admin/events", s.withQuery(s.listAllEvents, admin))
	r.Get("/api/admin/requests", s.withQuery(s.listRequests, admin))
	r.Get("/api/admin/operations", s.withQuery(s.listAllOperations, admin))
	r.Post("/api/admin/operations/{id}/settle", s.with(s.settleOperation, admin))
	r.Get("/api/admin/duplicates", s.withQuery(s.listDuplicates, admin))
	r.Get("/api/admin/breakers", s.with(s.listBreakers, admin))
	r.Post("/api/admin/breakers/{provider}/hold", s.with(withoutBody(s.holdBreaker), admin))
	r.Post("/api/admin/breakers/{provider}/reset", s.with(withoutBody(s.resetBreaker), admin))
	r.Post("/api/admin/signing-keys/rotate", s.withQuery(withoutBody(s.rotateAllSigningKeys), admin))

	for path, h := range map[string]func(http.ResponseWriter, *http.Request) error{
		"/api/validate":    s.validate,
		"/api/activate":    s.activate,
		"/api/deactivate":  s.deactivate,
		"/api/certificate": s.certify,
		"/api/heartbeat":   s.heartbeat,
	} {
		r.Post(path, s.withKey(withoutQuery(h)))
		r.Options(path, preflight)
	}
	r.Post("/api/trials", s.public(withoutQuery(s.startTrial)))
	r.Options("/api/trials", preflight)
	r.Post("/api/recover", s.public(withoutQuery(s.recoverKeys)))
	r.Options("/api/recover", preflight)
	r.Get("/.well-known/jwks.json", s.public(s.publicKeys))

	r.Get("/healthz", s.open(alive))
	r.Get("/readyz", s.open(s.ready))
	r.Get("/openapi.yaml", s.open(spec))
	docs := apidocs.Handler("/docs", "/openapi.yaml")
	r.Method(http.MethodGet, "/docs", docs)
	r.Method(http.MethodGet, "/docs/{asset}", docs)
	return s
}

// Drain fails the readiness check, and asks clients to take their next request
// elsewhere. Requests are still served.
func (s *Server) Drain() { s.draining.Store(true) }

func spec(w http.ResponseWriter, _ *http.Request) error {
	send(w, http.StatusOK, "application/yaml", api.Spec)
	return nil
}
