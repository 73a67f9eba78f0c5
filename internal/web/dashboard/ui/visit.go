package ui

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/go-chi/chi/v5"

	"keyward/internal/consumer"
	"keyward/internal/event/webhook"
	"keyward/internal/fault"
	"keyward/internal/license"
	"keyward/internal/platform/secret"
)

// Visit is a request to the dashboard, with what is known about who made it.
type Visit struct {
	*http.Request
	Writer http.ResponseWriter
	// Grant is nil before signing in.
	Grant   *consumer.Grant
	session string
	keys    secret.Keyring
	// Consumer is the consumer that the path names. It is zero if the path names none.
	Consumer consumer.Consumer
	Licenses license.Service
	// LicensesErr says why Licenses cannot be used, such as an unreadable provider token.
	// The settings page still opens, so that the token can be replaced there.
	LicensesErr error
	// Vendor is the name that a page of the portal bears, if it is known.
	Vendor string
	// Outcome is the result of the form that led to this page.
	Outcome Outcome
	// problem is set, with its status, when a page is shown because its form failed.
	problem *fault.Error
	status  int
	// actionFailed is set if the form's action ran and failed, and not with a commit in doubt.
	actionFailed bool
}

// Page answers a visit. An error that it returns is shown on an error page.
type Page func(*Visit) error

// Can reports whether the token that signed in has an ability.
func (v *Visit) Can(a consumer.Ability) bool {
	return v.Grant != nil && (a == Anyone || v.Grant.Token.Abilities.Has(a) || v.Grant.Token.Abilities.Has(Admin))
}

// WebhookManager returns as whom the visitor works on the webhooks of the visit's consumer.
func (v *Visit) WebhookManager() (webhook.Manager, error) {
	if v.Can(Admin) {
		return webhook.AsAdmin(v.Consumer.ID), nil
	}
	return webhook.AsOwner(v.Grant)
}

// Base returns the path that the pages of the visit's consumer start with.
func (v *Visit) Base() string { return BaseOf(v.Consumer.ID) }

// BaseOf returns the path that a consumer's pages start with.
func BaseOf(consumerID string) string { return "/admin/consumers/" + consumerID }

// Origin returns the scheme and host by which the visitor reached this server.
func (v *Visit) Origin() string {
	if v.isSecure() {
		return "https://" + v.Host
	}
	return "http://" + v.Host
}

func (v *Visit) isSecure() bool { return v.TLS != nil || v.Header.Get("X-Forwarded-Proto") == "https" }

// HasOutsideProvider reports whether the visit's consumer buys its licenses from an outside provider.
func (v *Visit) HasOutsideProvider() bool { return v.Consumer.Account.Provider != consumer.Local }

// Features returns what the provider of the visit's consumer offers. It is zero if Licenses cannot be used.
func (v *Visit) Features() license.Features {
	if v.Licenses.Provider == nil || v.LicensesErr != nil {
		return license.Features{}
	}
	return v.Licenses.Features()
}

// BuysSites reports whether the consumer's licenses are sites, for each of which an outside provider bills.
func (v *Visit) BuysSites() bool { return v.HasOutsideProvider() && v.Features().Has("domains") }

// LicenseNoun returns what the consumer's provider calls a license.
func (v *Visit) LicenseNoun() string {
	if v.BuysSites() {
		return "site"
	}
	return "license"
}

// Param returns a parameter of the route, unescaped.
func (v *Visit) Param(name string) string {
	value, _ := url.PathUnescape(chi.URLParam(v.Request, name))
	return asText(value)
}

// asText replaces NUL and invalid UTF-8, which Postgres refuses. A search for the result finds nothing instead
// of failing.
func asText(s string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(s, "\x00", "\xff"), "\ufffd")
}

// Redirect sends the browser to another page. It returns nil, so that a page can end with it.
func (v *Visit) Redirect(to string) error {
	http.Redirect(v.Writer, v.Request, to, http.StatusSeeOther)
	return nil
}

// Public returns the handler of a page that needs no session.
func (d Dashboard) Public(p Page) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		v := &Visit{Request: r, Writer: w, keys: d.Keys}
		if err := p(v); err != nil {
			d.fail(v, err)
		}
	}
}

// SignedIn returns the handler of a page that needs a session with an ability. It leaves the body unread.
func (d Dashboard) SignedIn(needs consumer.Ability, p Page) http.HandlerFunc {
	return d.Public(func(v *Visit) error {
		if resumed, err := d.resume(v); !resumed {
			return err
		}
		if err := d.enter(v, v.Param("consumer")); err != nil {
			return err
		}
		if !v.Can(needs) {
			return fault.New(fault.Forbidden, "the token that you signed in with lacks the ability %s", needs)
		}
		if v.LicensesErr != nil && needs != Admin && needs != Anyone {
			return v.LicensesErr
		}
		return p(v)
	})
}

// Show is like SignedIn, but it also reads the posted form and the outcome of the previous form.
func (d Dashboard) Show(needs consumer.Ability, p Page) http.HandlerFunc {
	return d.SignedIn(needs, func(v *Visit) error {
		if err := d.ParseForm(v); err != nil {
			return err
		}
		d.TakeOutcome(v)
		return p(v)
	})
}

// enter sets the visit's consumer. Only an admin may enter another consumer; anyone else is told that it does
// not exist.
func (d Dashboard) enter(v *Visit, id string) (err error) {
	c := v.Grant.Consumer
	switch {
	case id == "":
		return nil
	case v.Can(Admin):
		c, err = d.Consumers.Get(v.Context(), id)
	case id != c.ID:
		err = consumer.ErrNotFound
	}
	if err != nil {
		return err
	}
	v.Consumer = c
	v.Licenses, v.LicensesErr = d.Licenses(c)
	return nil
}

// ErrUnreadable is the answer to a form that is not validly encoded text.
var ErrUnreadable = fault.New(fault.MalformedRequest, "the form is not readable")

// ParseForm reads the posted form, within the API's limit on the size of a body.
func (d Dashboard) ParseForm(v *Visit) error {
	body, err := d.Host.ReadBody(v.Request)
	if err != nil {
		return err
	}
	v.Body = io.NopCloser(bytes.NewReader(body))
	if v.ParseForm() != nil {
		return ErrUnreadable
	}
	for _, values := range v.PostForm {
		if all := strings.Join(values, " "); !utf8.ValidString(all) || strings.ContainsRune(all, 0) {
			return ErrUnreadable
		}
	}
	return v.openSecrets()
}

var failures = map[int]string{
	http.StatusForbidden: "You may not do that", http.StatusNotFound: "Not found", http.StatusTooManyRequests: "Please wait a moment",
}

type failurePage struct {
	*fault.Error
	Action string
	Sent   url.Values
}

// fail shows an error page.
func (d Dashboard) fail(v *Visit, err error) {
	f, status := d.Host.Explain(v.Request, err)
	// A temporary failure must not cost anyone what they typed, so the page offers to send the form again.
	var sent url.Values
	temporary := status == http.StatusTooManyRequests || status >= http.StatusInternalServerError
	if temporary && v.Method == http.MethodPost && !strings.HasSuffix(v.URL.Path, "/upload") {
		if d.ParseForm(v) == nil {
			sent = v.toSendAgain()
		}
	}
	v.problem = nil
	v.status = status
	title := cmp.Or(failures[status], "That did not work")
	page := failurePage{Error: f, Action: v.URL.EscapedPath(), Sent: sent}
	if Render(v, templates, "failure", title, page) != nil {
		http.Error(v.Writer, f.Detail, status)
	}
}

// ShowError makes the page that is rendered next show an error, beside its field if it has one.
func (d Dashboard) ShowError(v *Visit, err error) {
	v.problem, v.status = d.Host.Explain(v.Request, err)
}

// ShowFilterError passes a mistake in a list's filters to ShowError, so that the page still opens. It returns
// any other error.
func (d Dashboard) ShowFilterError(v *Visit, err error) error {
	if !fault.Is(err, fault.ValidationFailed, fault.UnsupportedByProvider) {
		return err
	}
	d.ShowError(v, err)
	return nil
}
