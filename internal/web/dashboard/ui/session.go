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

const (
	sessionCookie = "keyward_session"
	// cookieLife is longer than a session, so that the sign-in page can say that the session expired.
	cookieLife = 30 * 24 * time.Hour
)

// signIn is what a session's cookie holds, encrypted. Every page admits the token anew, so revoking
// it ends the session on all replicas.
type signIn struct {
	token consumer.Hash
	// expiry is in Unix seconds.
	expiry int64
	// letIn is what lastLetIn gave at the sign-in. Another value means that there has been a lock-out since.
	letIn int64
}

func (s signIn) encode() []byte {
	return binary.AppendVarint(binary.AppendVarint(s.token[:], s.expiry), s.letIn)
}

func decodeSignIn(plain []byte) signIn {
	s := signIn{token: consumer.Hash(plain)}
	numbers := plain[len(s.token):]
	var n int
	s.expiry, n = binary.Varint(numbers)
	s.letIn, _ = binary.Varint(numbers[n:])
	return s
}

// lastLetIn identifies the end of the consumer's latest lock-out. It is 0 if none has ended.
func lastLetIn(c consumer.Consumer) int64 {
	if c.LetInAt == nil {
		return 0
	}
	return c.LetInAt.UnixMicro()
}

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
	lockedOut   = "locked"
	signedOut   = "out"
	notRecorded = "unsure"
)

var reasons = map[string]string{
	expired:     "Your session has expired. Sign in to go on where you were.",
	ended:       "This session was signed out. Sign in to go on where you were.",
	refused:     "The token of your session was revoked, has expired or is locked out.",
	lockedOut:   "Your session ended when its consumer was locked out. Sign in to go on where you were.",
	signedOut:   "You are signed out.",
	notRecorded: "You are signed out here, but Postgres could not record it. If the cookie may have been copied, revoke the token.",
}

// readSession reads the session cookie. For a valid cookie it sets v.session and returns what it holds.
// Otherwise it returns the reason to show on the sign-in page, if there is one.
func (d Dashboard) readSession(v *Visit) (s signIn, why string) {
	sealed := v.cookie(sessionCookie)
	plain, err := d.Keys.Open(sessionCookie, sealed)
	if err != nil {
		return signIn{}, ""
	}
	s = decodeSignIn(plain)
	if time.Now().Unix() >= s.expiry {
		return signIn{}, expired
	}
	v.session = fmt.Sprintf("%x", sha256.Sum256(sealed))
	return s, ""
}

// resume finds out who is signed in. If nobody is, it redirects to the sign-in page or returns an error.
func (d Dashboard) resume(v *Visit) (resumed bool, _ error) {
	s, why := d.readSession(v)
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
	err = d.identify(v, s.token)
	switch {
	case fault.Is(err, fault.Unauthenticated):
		return false, d.askToSignIn(v, refused)
	case v.Grant != nil && s.letIn != lastLetIn(v.Grant.Consumer):
		return false, d.askToSignIn(v, lockedOut)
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
	// The browser forgets its old cookie, so nobody could sign that out later. If Postgres is down, the record in
	// Redis has to do, because the overview is needed most in an outage.
	_ = d.endSession(v)
	s := signIn{token: token, expiry: time.Now().Add(session.Life).Unix(), letIn: lastLetIn(v.Grant.Consumer)}
	v.setCookie(sessionCookie, "/admin", d.Keys.Seal(sessionCookie, s.encode()), cookieLife)
	return v.goOn()
}

func (d Dashboard) logout(v *Visit) error {
	why := signedOut
	if d.endSession(v) != nil {
		why = notRecorded
	}
	v.setCookie(sessionCookie, "/admin", nil, -time.Second)
	return v.Redirect("/admin/login?why=" + why)
}

// endSession ends the session whose cookie came with the request, if one did.
func (d Dashboard) endSession(v *Visit) error {
	d.readSession(v)
	if v.session == "" {
		return nil
	}
	return d.Sessions.End(v.Context(), v.session)
}

// SessionRoutes adds signing in and out to the router of /admin.
func (d Dashboard) SessionRoutes(r chi.Router) {
	r.Get("/login", d.Public(showLogin))
	r.Post("/login", d.Public(d.login))
	r.Post("/logout", d.Public(d.logout))
}
