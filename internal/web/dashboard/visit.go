package dashboard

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

// visit is a request, and what is known of who makes it.
type visit struct {
	*http.Request
	w http.ResponseWriter
	// grant is nil before signing in.
	grant   *consumer.Grant
	session string
	// consumer is the one in the path, and zero outside of one.
	consumer consumer.Consumer
	licenses license.Service
	// unusable is why licenses must not be called. The settings still open, where a provider token is replaced.
	unusable error
	// outcome is that of the form which led here.
	outcome outcome
	// problem is set, with its status, when a page is shown because its form failed.
	problem *fault.Error
	status  int
}

// page answers a visit. Whatever it returns as an error becomes a page of its own.
type page func(*visit) error

func (v *visit) can(a consumer.Ability) bool {
	return v.grant != nil && (a == anyone || v.grant.Token.Abilities.Has(a) || v.grant.Token.Abilities.Has(admin))
}

// base is the address that the pages of the visit's consumer start with.
func (v *visit) base() string { return baseOf(v.consumer.ID) }

func baseOf(consumerID string) string { return "/admin/consumers/" + consumerID }

func (v *visit) outside() bool { return v.consumer.Account.Provider != consumer.Local }

func (v *visit) param(name string) string {
	value, _ := url.PathUnescape(chi.URLParam(v.Request, name))
	return asText(value)
}

// asText replaces what Postgres cannot hold, which then matches nothing.
func asText(s string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(s, "\x00", "\xff"), "\ufffd")
}

func (v *visit) redirect(to string) error {
	http.Redirect(v.w, v.Request, to, http.StatusSeeOther)
	return nil
}

// open adapts a page that needs no session.
func (d dashboard) open(p page) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		v := &visit{Request: r, w: w}
		if err := p(v); err != nil {
			d.fail(v, err)
		}
	}
}

// signedIn adapts a page that needs a session with an ability, and leaves the body unread.
func (d dashboard) signedIn(needs consumer.Ability, p page) http.HandlerFunc {
	return d.open(func(v *visit) error {
		if resumed, err := d.resume(v); !resumed {
			return err
		}
		if err := d.enter(v, v.param("consumer")); err != nil {
			return err
		}
		if !v.can(needs) {
			return fault.New(fault.Forbidden, "the token that you signed in with lacks the ability %s", needs)
		}
		if v.unusable != nil && needs != admin && needs != anyone {
			return v.unusable
		}
		return p(v)
	})
}

// show is signedIn, with the form read.
func (d dashboard) show(needs consumer.Ability, p page) http.HandlerFunc {
	return d.signedIn(needs, func(v *visit) error {
		if err := d.parseForm(v); err != nil {
			return err
		}
		d.takeOutcome(v)
		return p(v)
	})
}

// enter puts the visit into a consumer. To all but an admin, no other exists.
func (d dashboard) enter(v *visit, id string) (err error) {
	c := v.grant.Consumer
	switch {
	case id == "":
		return nil
	case v.can(admin):
		c, err = d.Consumers.Get(v.Context(), id)
	case id != c.ID:
		err = consumer.ErrNotFound
	}
	if err != nil {
		return err
	}
	v.consumer = c
	v.licenses, v.unusable = d.Licenses(c)
	return nil
}

var errUnreadable = fault.New(fault.MalformedRequest, "the form is not readable")

func (d dashboard) parseForm(v *visit) error {
	body, err := d.Host.ReadBody(v.Request)
	if err != nil {
		return err
	}
	if v.Body = io.NopCloser(bytes.NewReader(body)); v.ParseForm() != nil {
		return errUnreadable
	}
	for _, values := range v.PostForm {
		if all := strings.Join(values, " "); !utf8.ValidString(all) || strings.ContainsRune(all, 0) {
			return errUnreadable
		}
	}
	return nil
}

var failures = map[int]string{
	http.StatusForbidden: "You may not do that", http.StatusNotFound: "Not found", http.StatusTooManyRequests: "Please wait a moment",
}

func (d dashboard) fail(v *visit, err error) {
	f, status := d.Host.Explain(v.Request, err)
	// Trouble that passes must not cost anyone what they have typed.
	var again url.Values
	passes := status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable
	if passes && v.Method == http.MethodPost && !strings.HasSuffix(v.URL.Path, "/upload") && (v.PostForm != nil || d.parseForm(v) == nil) {
		again = v.PostForm
	}
	if v.problem, v.status = nil, status; render(v, "failure", cmp.Or(failures[status], "That did not work"), struct {
		*fault.Error
		Action string
		Sent   url.Values
	}{f, v.URL.EscapedPath(), again}) != nil {
		http.Error(v.w, f.Detail, status)
	}
}

// explain has the page that follows show an error, at its field if it has one.
func (d dashboard) explain(v *visit, err error) {
	v.problem, v.status = d.Host.Explain(v.Request, err)
}

// tolerate lets a page with a mistake in its filters be shown, with the message at the filter.
func (d dashboard) tolerate(v *visit, err error) error {
	if !fault.Is(err, fault.ValidationFailed, fault.UnsupportedByProvider) {
		return err
	}
	d.explain(v, err)
	return nil
}
