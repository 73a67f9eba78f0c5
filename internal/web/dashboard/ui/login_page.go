package ui

import (
	"net/http"
	"net/url"
	"strings"
)

// unsentPrefix marks the hidden fields in which the sign-in page carries a form that came without a session.
const unsentPrefix = "unsent."

type loginPage struct {
	Why, Next string
	// Unsent has the fields of the form that waits, under names with unsentPrefix.
	Unsent url.Values
}

// askToSignIn answers a request that has no session. A posted form gets the sign-in page directly, because a
// redirect would lose what was typed.
func (d Dashboard) askToSignIn(v *Visit, why string) error {
	if v.Method == http.MethodPost && d.ParseForm(v) == nil && len(v.PostForm) > 0 {
		page := loginPage{Why: reasons[why], Next: v.URL.EscapedPath(), Unsent: url.Values{}}
		for name, values := range v.toSendAgain() {
			page.Unsent[unsentPrefix+name] = values
		}
		// Someone else may sign in, so the form's question is asked again.
		page.Unsent.Del(unsentPrefix + "confirmed")
		v.status = http.StatusUnauthorized
		return page.render(v)
	}
	query := url.Values{}
	if asked := v.URL.RequestURI(); strings.TrimSuffix(asked, "/") != "/admin" {
		query.Set("next", asked)
	}
	if v.Method == http.MethodPost {
		query.Set("lost", "1")
	}
	if why != "" {
		query.Set("why", why)
	}
	return v.Redirect(strings.TrimSuffix("/admin/login?"+query.Encode(), "?"))
}

func showLogin(v *Visit) error {
	page := loginPage{Why: reasons[v.FormValue("why")], Next: v.FormValue("next"), Unsent: url.Values{}}
	if v.FormValue("lost") != "" {
		page.Why += " What you sent was not carried out, and you must send it again."
	}
	for name, values := range v.PostForm {
		if strings.HasPrefix(name, unsentPrefix) {
			page.Unsent[name] = values
		}
	}
	return page.render(v)
}

func (p loginPage) render(v *Visit) error {
	v.Grant = nil
	return Render(v, templates, "login", "Sign in", p)
}

// goOn takes someone who has just signed in to where they were. If a form waits, they are offered to send it.
func (v *Visit) goOn() error {
	// Return only to a page of the dashboard, so that a crafted link cannot lead elsewhere.
	next, err := url.ParseRequestURI(v.Posted("next"))
	if err != nil || !strings.HasPrefix(next.Path, "/admin") || strings.Contains(next.Path, "..") {
		return v.Redirect("/admin")
	}
	unsent := url.Values{}
	for key, values := range v.PostForm {
		if name, ok := strings.CutPrefix(key, unsentPrefix); ok {
			unsent[name] = values
		}
	}
	if len(unsent) == 0 {
		return v.Redirect(next.RequestURI())
	}
	return Render(v, templates, "unsent", "You are signed in", struct {
		Action string
		Sent   url.Values
	}{Action: next.EscapedPath(), Sent: unsent})
}
