package ui

import (
	"crypto/sha256"
	"encoding/base64"
	"html/template"
	"net/http"
)

// forgetPost is the only script, and only a page that answers a POST has it: a question, or a form that failed.
// No page may be stored, so Back to such a page would give the browser's error. The script turns the page's
// entry in the history into a GET of its address, which leads to the page that the form is on.
const forgetPost = `history.replaceState(null, "")`

// forgetPostSource admits that script, and no other, to the content security policy.
var forgetPostSource = func() string {
	sum := sha256.Sum256([]byte(forgetPost))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}()

// Script returns the page's script, if it has one.
func (f frame[Page]) Script() template.JS {
	if f.visit.Method != http.MethodPost {
		return ""
	}
	return forgetPost
}
