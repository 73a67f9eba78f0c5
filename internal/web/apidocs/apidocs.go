// Package apidocs renders an OpenAPI description as one reference page. The
// page has no script and loads nothing, so it works on a closed network.
package apidocs

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"net/http"
	"regexp"
	"strings"
	"sync"
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS string
)

// Handler serves the page for spec. It renders on the first request, since most
// processes never get one. A spec that cannot be rendered is a bug in the
// build, and makes every request panic with the cause.
func Handler(spec []byte) http.Handler {
	page := sync.OnceValue(func() []byte {
		html, err := render(spec)
		if err != nil {
			panic(fmt.Errorf("render the API reference: %w", err))
		}
		return html
	})
	styleHash := sha256.Sum256([]byte(pageCSS))
	policy := "default-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " +
		"style-src 'sha256-" + base64.StdEncoding.EncodeToString(styleHash[:]) + "'"

	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		html := page()
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		_, _ = w.Write(html) // fails only if the reader has left
	})
}

func render(spec []byte) ([]byte, error) {
	doc, err := parse(spec)
	if err != nil {
		return nil, err
	}
	page, err := newPage(doc)
	if err != nil {
		return nil, err
	}
	tmpl, err := template.New("page").Funcs(template.FuncMap{
		"style":      func() template.CSS { return template.CSS(pageCSS) }, //nolint:gosec // our own file
		"prose":      prose,
		"paragraphs": func(text string) []string { return strings.Split(text, "\n\n") },
	}).Parse(pageHTML)
	if err != nil {
		return nil, err
	}
	var html bytes.Buffer
	if err := tmpl.Execute(&html, page); err != nil {
		return nil, err
	}
	return html.Bytes(), nil
}

var codeSpan = regexp.MustCompile("`([^`]+)`")

// prose renders `code spans`, the only inline Markdown that descriptions use.
func prose(text string) template.HTML {
	escaped := template.HTMLEscapeString(text)
	return template.HTML(codeSpan.ReplaceAllString(escaped, "<code>$1</code>")) //nolint:gosec // escaped above
}
