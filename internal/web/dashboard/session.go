package dashboard

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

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
	// cookieLife outlasts the session, so that its end can be explained.
	cookieLife = 30 * 24 * time.Hour
)

func (v *visit) setCookie(name, path string, value []byte, life time.Duration) {
	http.SetCookie(v.w, &http.Cookie{ //nolint:gosec // Secure would lock out plain HTTP on a private network
		Name: name, Value: base64.RawURLEncoding.EncodeToString(value), Path: path, MaxAge: int(life.Seconds()), HttpOnly: true,
		SameSite: http.SameSiteLaxMode, Secure: v.TLS != nil || v.Header.Get("X-Forwarded-Proto") == "https",
	})
}

func (v *visit) cookie(name string) (value []byte) {
	if cookie, err := v.Cookie(name); err == nil {
		value, _ = base64.RawURLEncoding.DecodeString(cookie.Value)
	}
	return value
}

// Why someone is asked to sign in.
const (
	expired   = "expired"
	ended     = "ended"
	refused   = "refused"
	signedOut = "out"
	unsure    = "unsure"
)

var reasons = map[string]string{
	expired:   "Your session has expired. Sign in to go on where you were.",
	ended:     "This session was signed out. Sign in to go on where you were.",
	refused:   "The token of your session was revoked, has expired or is locked out.",
	signedOut: "You are signed out.",
	unsure:    "You are signed out here, but Postgres could not record it. If the cookie may have been copied, revoke the token.",
}

// readSession names the visit's session, and returns its token or why it has none.
func (d dashboard) readSession(v *visit) (token consumer.Hash, why string) {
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

// resume finds who is signed in. If nobody is, it either fails or sends the browser to sign in.
func (d dashboard) resume(v *visit) (resumed bool, _ error) {
	token, why := d.readSession(v)
	if v.session == "" {
		return false, v.askToSignIn(why)
	}
	switch over, err := d.Sessions.Ended(v.Context(), v.session); {
	case over:
		return false, v.askToSignIn(ended)
	case err != nil && (v.Method != http.MethodGet || !postgres.Unavailable(err)): // the overview is needed most in an outage
		return false, err
	}
	err := d.identify(v, token)
	if fault.Is(err, fault.Unauthenticated) {
		return false, v.askToSignIn(refused)
	}
	return err == nil, err
}

func (v *visit) askToSignIn(why string) error {
	query := url.Values{}
	if asked := v.URL.RequestURI(); strings.TrimSuffix(asked, "/") != "/admin" {
		query.Set("next", asked)
	}
	if v.Method == http.MethodPost {
		query.Set("unsent", "1")
	}
	if why != "" {
		query.Set("why", why)
	}
	return v.redirect(strings.TrimSuffix("/admin/login?"+query.Encode(), "?"))
}

func (d dashboard) identify(v *visit, token consumer.Hash) error {
	caller, r, err := d.Host.Identify(v.Request, token)
	if err != nil {
		return err
	}
	v.Request, v.grant = r, caller.Grant
	return caller.Authorize()
}

func showLogin(v *visit) error {
	v.grant = nil
	why := reasons[v.FormValue("why")]
	if v.FormValue("unsent") != "" {
		why += " The form that you sent was not carried out."
	}
	return render(v, "login", "Sign in", struct{ Why, Next string }{why, v.FormValue("next")})
}

func (d dashboard) login(v *visit) error {
	if err := d.parseForm(v); err != nil {
		return err
	}
	token := consumer.HashOf(field.Unwrap(v.posted("token")))
	if err := d.identify(v, token); err != nil {
		d.explain(v, err)
		return showLogin(v)
	}
	v.setCookie(sessionCookie, "/admin", d.Keys.Seal(sessionCookie, binary.AppendVarint(token[:], time.Now().Add(session.Life).Unix())), cookieLife)
	if next, err := url.ParseRequestURI(v.posted("next")); err == nil && strings.HasPrefix(next.Path, "/admin") && !strings.Contains(next.Path, "..") {
		return v.redirect(next.RequestURI())
	}
	return v.redirect("/admin")
}

func (d dashboard) logout(v *visit) error {
	why := signedOut
	if d.readSession(v); v.session != "" && d.Sessions.End(v.Context(), v.session) != nil {
		why = unsure
	}
	v.setCookie(sessionCookie, "/admin", nil, -time.Second)
	return v.redirect("/admin/login?why=" + why)
}
