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
	"keyward/internal/fault"
	"keyward/internal/license"
)

// Visit is a request, and what is known of who makes it.
type Visit struct {
	*http.Request
	Writer http.ResponseWriter
	// Grant is nil before signing in.
	Grant   *consumer.Grant
	session string
	// Consumer is the one in the path, and zero outside of one.
	Consumer consumer.Consumer
	Licenses license.Service
	// LicensesErr is why licenses must not be called. The settings still open, where a provider token is replaced.
	LicensesErr error
	// Outcome is that of the form which led here.
	Outcome Outcome
	// problem is set, with its status, when a page is shown because its form failed.
	problem *fault.Error
	status  int
	// actionFailed is set if the form's action ran and failed, and not with a commit in doubt.
	actionFailed bool
}

// Page answers a visit. Whatever it returns as an error becomes a page of its own.
type Page func(*Visit) error

func (v *Visit) Can(a consumer.Ability) bool {
	return v.Grant != nil && (a == Anyone || v.Grant.Token.Abilities.Has(a) || v.Grant.Token.Abilities.Has(Admin))
}

// Base is the address that the pages of the visit's consumer start with.
func (v *Visit) Base() string { return BaseOf(v.Consumer.ID) }

func BaseOf(consumerID string) string { return "/admin/consumers/" + consumerID }

func (v *Visit) HasOutsideProvider() bool { return v.Consumer.Account.Provider != consumer.Local }

func (v *Visit) Param(name string) string {
	value, _ := url.PathUnescape(chi.URLParam(v.Request, name))
	return asText(value)
}

// asText replaces what Postgres cannot hold, which then matches nothing.
func asText(s string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(s, "\x00", "\xff"), "\ufffd")
}

func (v *Visit) Redirect(to string) error {
	http.Redirect(v.Writer, v.Request, to, http.StatusSeeOther)
	return nil
}

// Public adapts a page that needs no session.
func (d Dashboard) Public(p Page) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		v := &Visit{Request: r, Writer: w}
		if err := p(v); err != nil {
			d.fail(v, err)
		}
	}
}

// SignedIn adapts a page that needs a session with an ability, and leaves the body unread.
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

// Show is signedIn, with the form read.
func (d Dashboard) Show(needs consumer.Ability, p Page) http.HandlerFunc {
	return d.SignedIn(needs, func(v *Visit) error {
		if err := d.ParseForm(v); err != nil {
			return err
		}
		d.takeOutcome(v)
		return p(v)
	})
}

// enter puts the visit into a consumer. To all but an admin, no other exists.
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

var ErrUnreadable = fault.New(fault.MalformedRequest, "the form is not readable")

func (d Dashboard) ParseForm(v *Visit) error {
	body, err := d.Host.ReadBody(v.Request)
	if err != nil {
		return err
	}
	if v.Body = io.NopCloser(bytes.NewReader(body)); v.ParseForm() != nil {
		return ErrUnreadable
	}
	for _, values := range v.PostForm {
		if all := strings.Join(values, " "); !utf8.ValidString(all) || strings.ContainsRune(all, 0) {
			return ErrUnreadable
		}
	}
	return nil
}

var failures = map[int]string{
	http.StatusForbidden: "You may not do that", http.StatusNotFound: "Not found", http.StatusTooManyRequests: "Please wait a moment",
}

func (d Dashboard) fail(v *Visit, err error) {
	f, status := d.Host.Explain(v.Request, err)
	// Trouble that passes must not cost anyone what they have typed.
	var again url.Values
	passes := status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable
	if passes && v.Method == http.MethodPost && !strings.HasSuffix(v.URL.Path, "/upload") && (v.PostForm != nil || d.ParseForm(v) == nil) {
		again = v.PostForm
	}
	if v.problem, v.status = nil, status; Render(v, templates, "failure", cmp.Or(failures[status], "That did not work"), struct {
		*fault.Error
		Action string
		Sent   url.Values
	}{Error: f, Action: v.URL.EscapedPath(), Sent: again}) != nil {
		http.Error(v.Writer, f.Detail, status)
	}
}

// ShowError has the page that follows show an error, at its field if it has one.
func (d Dashboard) ShowError(v *Visit, err error) {
	v.problem, v.status = d.Host.Explain(v.Request, err)
}

// ShowFilterError lets a page with a mistake in its filters be shown, with the message at the filter.
func (d Dashboard) ShowFilterError(v *Visit, err error) error {
	if !fault.Is(err, fault.ValidationFailed, fault.UnsupportedByProvider) {
		return err
	}
	d.ShowError(v, err)
	return nil
}
