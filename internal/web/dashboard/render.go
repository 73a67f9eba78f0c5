package dashboard

import (
	"bytes"
	"embed"
	"html/template"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"strings"
	"sync"
)

//go:embed templates static
var files embed.FS

// pages holds each page's template, by its file's name, inside the layout.
var pages = sync.OnceValue(func() map[string]*template.Template {
	layout := template.Must(template.New("layout.html").Funcs(formats).ParseFS(files, "templates/layout.html"))
	all := map[string]*template.Template{}
	names, _ := fs.Glob(files, "templates/*.html")
	for _, name := range names {
		all[strings.TrimSuffix(path.Base(name), ".html")] = template.Must(template.Must(layout.Clone()).ParseFS(files, name))
	}
	return all
})

// frame is what the layout shows around a page.
type frame[Page any] struct {
	Title string
	Admin string
	// Section is the part of the path that the menu marks.
	Section string
	// Query lets a page fill in its filters.
	Query url.Values
	Page  Page
}

// render sends nothing unless the whole page could be made.
func render[Page any](w http.ResponseWriter, r *http.Request, status int, name, title string, page Page) error {
	section, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(r.URL.Path, "/admin"), "/"), "/")
	var html bytes.Buffer
	if err := pages()[name].Execute(&html, frame[Page]{title, adminName(r), section, r.URL.Query(), page}); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = html.WriteTo(w)
	return nil
}

func (d dashboard) fail(w http.ResponseWriter, r *http.Request, err error) {
	f, status := d.Host.Explain(r, err)
	if render(w, r, status, "failure", http.StatusText(status), f) != nil {
		http.Error(w, f.Detail, status)
	}
}

// done ends a form, so that reloading the next page does not send it again.
func done(w http.ResponseWriter, r *http.Request, next string, err error) error {
	if err == nil {
		http.Redirect(w, r, "/admin"+next, http.StatusSeeOther) //nolint:gosec // always below /admin
	}
	return err
}

func serveStyles(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "max-age=300")
	http.ServeFileFS(w, r, files, "static/app.css")
}
