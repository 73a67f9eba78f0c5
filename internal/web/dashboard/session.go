package dashboard

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"net/http"
	"time"

	"keyward/internal/consumer"
	"keyward/internal/consumer/auth"
	"keyward/internal/fault"
)

// A session is the token's hash and an expiry, encrypted into a cookie. Every
// page admits that token anew, so revoking it ends the session on all replicas,
// and the overview still opens while Postgres is down.
const (
	cookieName  = "keyward_session"
	sessionLife = 12 * time.Hour
)

type callerKey struct{}

func setCookie(w http.ResponseWriter, r *http.Request, value string, life time.Duration) {
	http.SetCookie(w, &http.Cookie{ //nolint:gosec // Secure would lock out plain HTTP on a private network
		Name: cookieName, Value: value, Path: "/admin", MaxAge: int(life.Seconds()), HttpOnly: true,
		SameSite: http.SameSiteLaxMode, Secure: r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https",
	})
}

func (d dashboard) session(r *http.Request) (token consumer.Hash, ok bool) {
	cookie, err := r.Cookie(cookieName)
	if err != nil {
		return token, false
	}
	sealed, _ := base64.RawURLEncoding.DecodeString(cookie.Value)
	plain, err := d.Keys.Open(cookieName, sealed)
	if err != nil {
		return token, false
	}
	expiry, _ := binary.Varint(plain[len(token):])
	return consumer.Hash(plain), time.Now().Unix() < expiry
}

func (d dashboard) identify(r *http.Request, token consumer.Hash) (*http.Request, error) {
	caller, r, err := d.Host.Identify(r, token)
	if err == nil {
		err = caller.Authorize(consumer.ManageConsumers)
	}
	if err != nil {
		return r, err
	}
	return r.WithContext(context.WithValue(r.Context(), callerKey{}, caller)), nil
}

// adminName is "" before signing in.
func adminName(r *http.Request) string {
	if caller, ok := r.Context().Value(callerKey{}).(auth.Caller); ok {
		return caller.Consumer.Name
	}
	return ""
}

// admin adapts a page that needs a session.
func (d dashboard) admin(page func(http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		token, ok := d.session(r)
		if !ok {
			logout(w, r)
			return
		}
		r, err := d.identify(r, token)
		if fault.Is(err, fault.Unauthenticated, fault.Forbidden) {
			logout(w, r)
			return
		}
		if err == nil {
			err = page(w, r)
		}
		if err != nil {
			d.fail(w, r, err)
		}
	}
}

func (d dashboard) showLogin(w http.ResponseWriter, r *http.Request) {
	d.renderLogin(w, r, http.StatusOK, "")
}

func (d dashboard) renderLogin(w http.ResponseWriter, r *http.Request, status int, problem string) {
	if err := render(w, r, status, "login", "Sign in", problem); err != nil {
		d.fail(w, r, err)
	}
}

func (d dashboard) login(w http.ResponseWriter, r *http.Request) {
	token := consumer.HashOf(posted(r, "token"))
	if _, err := d.identify(r, token); err != nil {
		f, status := d.Host.Explain(r, err)
		d.renderLogin(w, r, status, f.Detail)
		return
	}
	sealed := d.Keys.Seal(cookieName, binary.AppendVarint(token[:], time.Now().Add(sessionLife).Unix()))
	setCookie(w, r, base64.RawURLEncoding.EncodeToString(sealed), sessionLife)
	http.Redirect(w, r, "/admin", http.StatusSeeOther)
}

func logout(w http.ResponseWriter, r *http.Request) {
	setCookie(w, r, "", -time.Second)
	http.Redirect(w, r, "/admin/login", http.StatusSeeOther)
}
