package ui

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"net/http"
	"time"

	"github.com/go-chi/chi/v5"

	"keyward/internal/consumer"
	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/platform/postgres"
	"keyward/internal/web/session"
)

// A session is the token's hash and an expiry, encrypted into a cookie. Every
// page admits that token anew, so revoking it ends the session on all replicas.
const (
	sessionCookie = "keyward_session"
	// cookieLife is longer than a session, so that the sign-in page can say that the session expired.
	cookieLife = 30 * 24 * time.Hour
)

func (v *Visit) setCookie(name, path string, value []byte, life time.Duration) {
	http.SetCookie(v.Writer, &http.Cookie{ //nolint:gosec // Secure would lock out plain HTTP on a private network
		Name: name, Value: base64.RawURLEncoding.EncodeToString(value), Path: path, MaxAge: int(life.Seconds()), HttpOnly: true,
		SameSite: http.SameSiteLaxMode, Secure: v.isSecure(),
	})
}

func (v *Visit) cookie(name string) (value []byte) {
	if cookie, err := v.Cookie(name); err == nil {
		value, _ = base64.RawURLEncoding.DecodeString(cookie.Value)
	}
	return value
}

// These are the reasons why someone is asked to sign in.
const (
	expired     = "expired"
	ended       = "ended"
	refused     = "refused"
	signedOut   = "out"
	notRecorded = "unsure"
)

var reasons = map[string]string{
	expired:     "Your session has expired. Sign in to go on where you were.",
	ended:       "This session was signed out. Sign in to go on where you were.",
	refused:     "The token of your session was revoked, has expired or is locked out.",
	signedOut:   "You are signed out.",
	notRecorded: "You are signed out here, but Postgres could not record it. If the cookie may have been copied, revoke the token.",
}

// readSession reads the session cookie. For a valid cookie it sets v.session and returns the token's hash.
// Otherwise it returns the reason to show on the sign-in page, if there is one.
func (d Dashboard) readSession(v *Visit) (token consumer.Hash, why string) {
	sealed := v.cookie(sessionCookie)
	plain, err := d.Keys.Open(sessionCookie, sealed)
	if err != nil {
		return token, ""
	}
	if expiry, _ := binary.Varint(plain[len(token):]); time.Now().Unix() >= expiry {
		return token, expired
	}
	v.session = fmt.Sprintf("%x", sha256.Sum256(sealed))
	return consumer.Hash(plain), ""
}

// resume finds out who is signed in. If nobody is, it redirects to the sign-in page or returns an error.
func (d Dashboard) resume(v *Visit) (resumed bool, _ error) {
	token, why := d.readSession(v)
	if v.session == "" {
		return false, d.askToSignIn(v, why)
	}
	isEnded, err := d.Sessions.Ended(v.Context(), v.session)
	if isEnded {
		return false, d.askToSignIn(v, ended)
	}
	// The overview is needed most in an outage, so a GET goes on while Postgres is unavailable.
	if err != nil && (v.Method != http.MethodGet || !postgres.Unavailable(err)) {
		return false, err
	}
	err = d.identify(v, token)
	if fault.Is(err, fault.Unauthenticated) {
		return false, d.askToSignIn(v, refused)
	}
	return err == nil, err
}

func (d Dashboard) identify(v *Visit, token consumer.Hash) error {
	caller, r, err := d.Host.Identify(v.Request, token)
	if err != nil {
		return err
	}
	v.Request = r
	v.Grant = caller.Grant
	return caller.Authorize()
}

func (d Dashboard) login(v *Visit) error {
	if err := d.ParseForm(v); err != nil {
		return err
	}
	token := consumer.HashOf(field.Unwrap(v.Posted("token")))
	if err := d.identify(v, token); err != nil {
		d.ShowError(v, err)
		return showLogin(v)
	}
	expiry := time.Now().Add(session.Life).Unix()
	sealed := d.Keys.Seal(sessionCookie, binary.AppendVarint(token[:], expiry))
	v.setCookie(sessionCookie, "/admin", sealed, cookieLife)
	return v.goOn()
}

func (d Dashboard) logout(v *Visit) error {
	why := signedOut
	d.readSession(v)
	if v.session != "" && d.Sessions.End(v.Context(), v.session) != nil {
		why = notRecorded
	}
	v.setCookie(sessionCookie, "/admin", nil, -time.Second)
	return v.Redirect("/admin/login?why=" + why)
}

// SessionRoutes adds signing in and out to the router of /admin.
func (d Dashboard) SessionRoutes(r chi.Router) {
	r.Get("/login", d.Public(showLogin))
	r.Post("/login", d.Public(d.login))
	r.Post("/logout", d.Public(d.logout))
}
