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
	"keyward/internal/platform/postgres"
	"keyward/internal/web/session"
)

// Action carries out a form. It returns a Confirmation as its error to ask the user first.
type Action func(*Visit) (Outcome, error)

// Outcome is the page that the browser goes to after an action, and the message that is shown there once.
type Outcome struct {
	Next, Message string
	// Secret is a token or a key, to be copied.
	Secret string
	// Replayed is set if the form had been carried out before, so that this request did nothing.
	Replayed bool
}

const outcomeCookie = "keyward_outcome"

// Done returns an outcome that leads to the page next, with a message.
func Done(next, format string, args ...any) Outcome {
	return Outcome{Next: next, Message: fmt.Sprintf(format, args...)}
}

// NothingChanged is the outcome of saving a form in which no field was edited.
func NothingChanged(next string) Outcome {
	return Done(next, "You changed nothing, so nothing was saved.")
}

// WithSecret adds a token or key that the next page shows for copying.
func (o Outcome) WithSecret(secret string) Outcome {
	o.Secret = secret
	return o
}

// Confirmation is the error of an action that has to be confirmed first.
type Confirmation struct{ Title, Detail, Button string } //nolint:errname // It is a question for the visitor, and no failure.

func (q Confirmation) Error() string { return q.Title }

func (q Confirmation) ask(v *Visit) error {
	return Render(v, templates, "confirm", q.Title, struct {
		Confirmation
		Action string
		Sent   url.Values
		// Typed is set if the form has edits, which canceling must not lose.
		Typed bool
	}{Confirmation: q, Action: v.URL.EscapedPath(), Sent: v.toSendAgain(), Typed: v.hasEdits()})
}

// Confirmed reports whether the user has agreed to the action's Confirmation.
func (v *Visit) Confirmed() bool { return v.PostForm.Has("confirmed") }

// Act returns the handler of a form. The action runs once, however often the form is sent. If it fails,
// formPage is shown again, with what was typed.
func (d Dashboard) Act(needs consumer.Ability, do Action, formPage Page) http.HandlerFunc {
	return d.Show(needs, func(v *Visit) error {
		if v.PostForm.Has("canceled") {
			v.Outcome.Message = "Nothing was saved. The form still has what you typed."
			return formPage(v)
		}
		outcome, err := d.once(v, do)
		if q, ok := errors.AsType[Confirmation](err); ok {
			return q.ask(v)
		}
		if err != nil {
			d.ShowError(v, err)
			if formPage(v) != nil {
				return err
			}
			return nil
		}
		return d.Conclude(v, outcome)
	})
}

// Conclude sends the browser to an outcome's page, which shows its message.
func (d Dashboard) Conclude(v *Visit, outcome Outcome) error {
	sealed, err := d.sealOutcome(v, outcome)
	if err != nil {
		return err
	}
	// Only the next page gets the cookie, so that no other tab takes its message.
	v.setCookie(outcomeCookie, outcome.path(), sealed, time.Minute)
	return v.Redirect(outcome.Next)
}

// Idempotent marks an action that sends an idempotency key with its write. Its form may be
// sent again after a commit in doubt, which is refused for any other action.
func Idempotent(do Action) Action {
	return func(v *Visit) (Outcome, error) {
		outcome, err := do(v)
		if postgres.InDoubt(err) {
			err = errors.Join(err, session.ErrSafeToRepeat)
		}
		return outcome, err
	}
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

// once runs the action, unless this session has already sent the form with the same values.
func (d Dashboard) once(v *Visit, do Action) (Outcome, error) {
	id := sha256.Sum256([]byte(v.session + v.URL.Path + "?" + v.PostForm.Encode()))
	submission, err := d.Sessions.Once(v.Context(), id[:], func(ctx context.Context) ([]byte, error) {
		acting := *v
		acting.Request = v.WithContext(ctx)
		outcome, err := do(&acting)
		if err != nil {
			v.actionFailed = !postgres.InDoubt(err)
			return nil, err
		}
		return d.sealOutcome(v, outcome)
	})
	if err != nil {
		return Outcome{}, err
	}
	outcome, err := d.openOutcome(v, submission.Outcome)
	if submission.Replayed {
		outcome = outcome.replayed(submission.SentAt)
	}
	return outcome, err
}

// replayed returns the outcome for a form that is sent again. The first message, such as
// "X is locked out", may no longer be true, so it is replaced. The secret stays, because
// the browser shows only the second answer to a double click.
func (o Outcome) replayed(sentAt time.Time) Outcome {
	o.Replayed = true
	o.Message = "This form was carried out at " + Timestamp(sentAt) + ", and not again now. The page shows how things stand."
	if o.Secret != "" {
		o.Message += " This is the secret that the form gave then. Copy it now."
	}
	return o
}

// sealOutcome encrypts an outcome so that only the visit's session can read it.
func (d Dashboard) sealOutcome(v *Visit, o Outcome) ([]byte, error) {
	plain, err := json.Marshal(o)
	return d.Keys.Seal(v.session, plain), err
}

func (d Dashboard) openOutcome(v *Visit, sealed []byte) (o Outcome, _ error) {
	plain, err := d.Keys.Open(v.session, sealed)
	if err == nil {
		err = json.Unmarshal(plain, &o)
	}
	return o, err
}

// TakeOutcome moves the outcome of the last form from its cookie into the visit, if it is meant for this page.
func (d Dashboard) TakeOutcome(v *Visit) {
	if o, err := d.openOutcome(v, v.cookie(outcomeCookie)); err == nil && v.Method == http.MethodGet && o.path() == v.URL.Path {
		v.Outcome = o
		v.setCookie(outcomeCookie, o.path(), nil, -time.Second)
	}
}
