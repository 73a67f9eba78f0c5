package ui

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

// Action carries out a form.
type Action func(*Visit) (Outcome, error)

// Outcome is where the browser goes after an action, and what it is told there, once.
type Outcome struct {
	Next, Message string
	// Secret is a token or a key, to be copied.
	Secret string
}

const outcomeCookie = "keyward_outcome"

func Done(next, format string, args ...any) Outcome {
	return Outcome{Next: next, Message: fmt.Sprintf(format, args...)}
}

func NothingChanged(next string) Outcome {
	return Done(next, "You changed nothing, so nothing was saved.")
}

func (o Outcome) WithSecret(secret string) Outcome {
	o.Secret = secret
	return o
}

// Confirmation is the error of an action that has to be confirmed first.
type Confirmation struct{ Title, Detail, Button string }

func (q Confirmation) Error() string { return q.Title }

func (v *Visit) Confirmed() bool { return v.PostForm.Has("confirmed") }

// Act adapts an action. It runs once however often its form is sent. If it fails,
// the form's page is shown again, with what was typed.
func (d Dashboard) Act(needs consumer.Ability, do Action, again Page) http.HandlerFunc {
	return d.Show(needs, func(v *Visit) error {
		sealed, err := d.once(v, do)
		if q, asks := errors.AsType[Confirmation](err); asks {
			return Render(v, templates, "confirm", q.Title, struct {
				Confirmation
				Action string
				Sent   url.Values
			}{Confirmation: q, Action: v.URL.EscapedPath(), Sent: v.PostForm})
		}
		if err != nil {
			if d.ShowError(v, err); again(v) != nil {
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
		return v.Redirect(o.Next)
	})
}

// IfReader keeps a failed write from showing a page to a token that may not read.
func IfReader(p Page) Page {
	return func(v *Visit) error {
		if !v.Can(Reader) {
			return ErrNoSuchPage
		}
		return p(v)
	}
}

func (o Outcome) path() string {
	path, _, _ := strings.Cut(o.Next, "?")
	return path
}

// once returns the outcome, sealed for this session. A form that was changed since it was sent is a new one.
func (d Dashboard) once(v *Visit, do Action) ([]byte, error) {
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

func (d Dashboard) openOutcome(v *Visit, sealed []byte) (o Outcome, _ error) {
	plain, err := d.Keys.Open(v.session, sealed)
	if err == nil {
		err = json.Unmarshal(plain, &o)
	}
	return o, err
}

func (d Dashboard) takeOutcome(v *Visit) {
	if o, err := d.openOutcome(v, v.cookie(outcomeCookie)); err == nil && v.Method == http.MethodGet && o.path() == v.URL.Path {
		v.Outcome = o
		v.setCookie(outcomeCookie, o.path(), nil, -time.Second)
	}
}
