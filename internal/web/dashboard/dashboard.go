// Package dashboard is the admin's pages at /admin. They are rendered on the
// server, and have no script and nothing from another host.
package dashboard

import (
	"bytes"
	"context"
	"io"
	"net/http"

	"github.com/go-chi/chi/v5"

	"keyward/internal/consumer"
	"keyward/internal/consumer/auth"
	"keyward/internal/event"
	"keyward/internal/event/webhook"
	"keyward/internal/fault"
	"keyward/internal/license"
	"keyward/internal/observe/requestlog"
	"keyward/internal/platform/postgres"
	"keyward/internal/platform/redisconn"
	"keyward/internal/platform/secret"
	"keyward/internal/provider/breaker"
	"keyward/internal/provider/operation"
)

// Host is the API server that the pages are mounted in.
type Host interface {
	// Identify admits the holder of a token, and returns r with it as the actor.
	Identify(r *http.Request, token consumer.Hash) (auth.Caller, *http.Request, error)
	// ReadBody returns the body, within the bounds that all requests share.
	ReadBody(r *http.Request) ([]byte, error)
	// Explain returns what may be shown of an error, and its status.
	Explain(r *http.Request, err error) (*fault.Error, int)
}

// Deps is what the pages show and change.
type Deps struct {
	Host      Host
	Keys      secret.Keyring
	Consumers *consumer.Service
	// Providers are the names of the outside providers.
	Providers []string
	Licenses  func(c consumer.Consumer) (license.Service, error)
	Journal   *operation.Journal
	Breakers  *breaker.Coordinator
	Requests  *requestlog.Log
	Events    event.Trail
	Webhooks  *webhook.Store
	Health    func(context.Context) (postgres.State, redisconn.State)
}

type dashboard struct{ Deps }

// New returns the pages, to be mounted at /admin.
func New(deps Deps) http.Handler {
	d := dashboard{deps}
	r := chi.NewRouter()
	r.Use(d.protect)
	r.NotFound(d.admin(func(http.ResponseWriter, *http.Request) error {
		return fault.New(fault.NotFound, "there is no such page")
	}))
	r.Get("/app.css", serveStyles)
	r.Get("/login", d.showLogin)
	r.Post("/login", d.login)
	r.Post("/logout", logout)

	r.Get("/", d.admin(d.overview))
	r.Post("/breakers/{provider}/hold", d.admin(d.holdBreaker))
	r.Post("/breakers/{provider}/reset", d.admin(d.resetBreaker))

	r.Get("/consumers", d.admin(d.listConsumers))
	r.Post("/consumers", d.admin(d.createConsumer))
	r.Get("/consumers/{id}", d.admin(d.showConsumer))
	r.Post("/consumers/{id}", d.admin(d.updateConsumer))
	r.Post("/consumers/{id}/delete", d.admin(d.deleteConsumer))
	r.Post("/consumers/{id}/tokens", d.admin(d.createToken))
	r.Post("/consumers/{id}/tokens/{token_id}/revoke", d.admin(d.revokeToken))
	r.Get("/consumers/{id}/licenses", d.admin(d.listLicenses))
	r.Get("/consumers/{id}/webhooks/{webhook_id}", d.admin(d.listAttempts))
	r.Post("/consumers/{id}/webhooks/{webhook_id}/resend", d.admin(d.resend))

	r.Get("/operations", d.admin(d.listOperations))
	r.Post("/operations/{id}/settle", d.admin(d.settle))
	r.Get("/requests", d.admin(d.listRequests))
	r.Get("/events", d.admin(d.listEvents))
	return r
}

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
			d.fail(w, r, fault.New(fault.Forbidden, "the form was sent from another site"))
		} else if err := d.parseForm(r); err != nil {
			d.fail(w, r, err)
		} else {
			next.ServeHTTP(w, r)
		}
	})
}

func (d dashboard) parseForm(r *http.Request) error {
	body, err := d.Host.ReadBody(r)
	if err != nil {
		return err
	}
	if r.Body = io.NopCloser(bytes.NewReader(body)); r.ParseForm() != nil {
		return fault.New(fault.MalformedRequest, "the form is not readable")
	}
	return nil
}
