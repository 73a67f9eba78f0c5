// Package ui is what all of the dashboard's pages share: the session, forms,
// rendering and the layout, and the parts that more than one reader is shown.
package ui

import (
	"net/http"

	"keyward/internal/consumer"
	"keyward/internal/consumer/auth"
	"keyward/internal/event"
	"keyward/internal/event/webhook"
	"keyward/internal/fault"
	"keyward/internal/license"
	"keyward/internal/license/certificate"
	"keyward/internal/mail"
	"keyward/internal/platform/secret"
	"keyward/internal/web/session"
	"keyward/internal/web/transfer"
)

// Host is the API server that the pages are mounted in, and whose limits they share.
type Host interface {
	// Identify authenticates and rate-limits a token, and returns r with the token as its actor.
	Identify(r *http.Request, token consumer.Hash) (auth.Caller, *http.Request, error)
	// AdmitLicensee returns r under the rate limits for a customer, who has a key and no token.
	AdmitLicensee(r *http.Request, consumerID string) *http.Request
	// AdmitStranger reports whether a request without a token or a key is within the limit for its address.
	AdmitStranger(r *http.Request) bool
	// ClientOf names the network address of a request, for a rate limit.
	ClientOf(r *http.Request) string
	ReadBody(r *http.Request) ([]byte, error)
	BeginImport(r *http.Request) (end func(), err error)
	Export(w http.ResponseWriter, r *http.Request, licenses license.Service, format transfer.Format) error
	// Explain returns what may be shown of an error, and its status.
	Explain(r *http.Request, err error) (*fault.Error, int)
}

// Dashboard holds what every page needs. Its methods turn pages and actions into HTTP handlers.
type Dashboard struct {
	Host      Host
	Keys      secret.Keyring
	Sessions  session.Store
	Consumers *consumer.Service
	Licenses  func(c consumer.Consumer) (license.Service, error)
	Events    event.Trail
	Webhooks  *webhook.Store
	Signer    *certificate.Signer
	Mail      *mail.Service
}

// These are the abilities that a page can require of the token that signed in. An admin's token may do everything.
const (
	Anyone  = consumer.Ability("")
	Reader  = consumer.ReadLicenses
	Writer  = consumer.WriteLicenses
	Deleter = consumer.DeleteLicenses
	Admin   = consumer.ManageConsumers
)

// ConsumerRoute is the prefix of the routes that work within one consumer.
const ConsumerRoute = "/consumers/{consumer}"

// ErrNoSuchPage is the answer to a path that has no page.
var ErrNoSuchPage = fault.New(fault.NotFound, "there is no such page")

var policy = "default-src 'none'; script-src " + forgetPostSource +
	"; style-src 'self'; img-src data:; form-action 'self'; frame-ancestors 'none'; base-uri 'none'"

// Protect sets the security headers, and refuses forms that another site has made the browser send.
func (d Dashboard) Protect(next http.Handler) http.Handler {
	crossOrigin := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", policy)
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "same-origin")
		h.Set("Cache-Control", "no-store")
		if crossOrigin.Check(r) != nil {
			d.fail(&Visit{Request: r, Writer: w}, fault.New(fault.Forbidden, "the form was sent from another site"))
		} else {
			next.ServeHTTP(w, r)
		}
	})
}
