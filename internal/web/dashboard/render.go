package dashboard

import (
	"bytes"
	"cmp"
	"embed"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"

	"github.com/go-chi/chi/v5"

	"keyward/internal/consumer"
)

//go:embed templates static
var files embed.FS

// pages holds each page's template, by its file's name, inside the layout.
var pages = sync.OnceValue(func() map[string]*template.Template {
	layout := template.Must(template.New("layout.html").Funcs(formats).ParseFS(files, "templates/parts/*.html"))
	all := map[string]*template.Template{}
	names, _ := fs.Glob(files, "templates/*.html")
	for _, name := range names {
		all[strings.TrimSuffix(path.Base(name), ".html")] = template.Must(template.Must(layout.Clone()).ParseFS(files, name))
	}
	return all
})

// frame is what every template is given.
type frame[Page any] struct {
	Title string
	Page  Page
	// Root is /admin or /portal.
	Root string
	// Grant is nil before signing in.
	Grant *consumer.Grant
	// Consumer is the one that the page is in, if any, and Base starts the addresses of its pages.
	Consumer consumer.Consumer
	Base     string
	Outside  bool
	Outcome  outcome

	Admin, CanRead, CanWrite, CanDelete bool

	visit *visit
}

// render sends nothing unless the whole page could be made.
func render[Page any](v *visit, name, title string, page Page) error {
	f := frame[Page]{
		Title: title, Page: page, Root: "/admin", Grant: v.grant, Consumer: v.consumer, Base: v.base(), Outside: v.outside(), Outcome: v.outcome,
		Admin: v.can(admin), CanRead: v.can(read), CanWrite: v.can(write), CanDelete: v.can(remove), visit: v,
	}
	if strings.HasPrefix(v.URL.Path, "/portal") {
		f.Root = "/portal"
	}
	var html bytes.Buffer
	if err := pages()[name].Execute(&html, f); err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(cmp.Or(v.status, http.StatusOK))
	_, _ = html.WriteTo(v.w)
	return nil
}

func serveStatic(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "max-age=300")
	http.ServeFileFS(w, r, files, "static/"+chi.URLParam(r, "file"))
}
