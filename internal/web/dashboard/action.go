package dashboard

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"keyward/internal/consumer"
)

// action carries out a form.
type action func(*visit) (outcome, error)

// outcome is where the browser goes after an action, and what it is told there, once.
type outcome struct {
	Next, Message string
	// Secret is a token or a key, to be copied.
	Secret string
}

const outcomeCookie = "keyward_outcome"

func done(next, format string, args ...any) outcome {
	return outcome{Next: next, Message: fmt.Sprintf(format, args...)}
}

func nothingChanged(next string) outcome {
	return done(next, "You changed nothing, so nothing was saved.")
}

func (o outcome) showing(secret string) outcome {
	o.Secret = secret
	return o
}

// question is the error of an action that has to be confirmed first.
type question struct{ Title, Detail, Button string }

func (q question) Error() string { return q.Title }

func (v *visit) confirmed() bool { return v.PostForm.Has("confirmed") }

// act adapts an action. It runs once however often its form is sent. If it fails,
// the form's page is shown again, with what was typed.
func (d dashboard) act(needs consumer.Ability, do action, again page) http.HandlerFunc {
	return d.show(needs, func(v *visit) error {
		sealed, err := d.once(v, do)
		if q, asks := errors.AsType[question](err); asks {
			return render(v, "confirm", q.Title, struct {
				question
				Action string
				Sent   url.Values
			}{q, v.URL.EscapedPath(), v.PostForm})
		}
		if err != nil {
			if d.explain(v, err); again(v) != nil {
				return err
			}
			return nil
		}
		o, err := d.openOutcome(v, sealed)
		if err != nil {
			return err
		}
		// Only the next page gets the cookie, so that no other tab takes its message.
		v.setCookie(outcomeCookie, o.path(), sealed, time.Minute)
		return v.redirect(o.Next)
	})
}

// ifReader keeps a failed write from showing a page to a token that may not read.
func ifReader(p page) page {
	return func(v *visit) error {
		if !v.can(read) {
			return errNoSuchPage
		}
		return p(v)
	}
}

func (o outcome) path() string {
	path, _, _ := strings.Cut(o.Next, "?")
	return path
}

// once returns the outcome, sealed for this session. A form that was changed since it was sent is a new one.
func (d dashboard) once(v *visit, do action) ([]byte, error) {
	id := sha256.Sum256([]byte(v.session + v.URL.Path + "?" + v.PostForm.Encode()))
	return d.Sessions.Once(v.Context(), id[:], func(ctx context.Context) ([]byte, error) {
		acting := *v
		acting.Request = v.WithContext(ctx)
		o, err := do(&acting)
		if err != nil {
			return nil, err
		}
		plain, err := json.Marshal(o)
		return d.Keys.Seal(v.session, plain), err
	})
}

func (d dashboard) openOutcome(v *visit, sealed []byte) (o outcome, _ error) {
	plain, err := d.Keys.Open(v.session, sealed)
	if err == nil {
		err = json.Unmarshal(plain, &o)
	}
	return o, err
}

func (d dashboard) takeOutcome(v *visit) {
	if o, err := d.openOutcome(v, v.cookie(outcomeCookie)); err == nil && v.Method == http.MethodGet && o.path() == v.URL.Path {
		v.outcome = o
		v.setCookie(outcomeCookie, o.path(), nil, -time.Second)
	}
}
