package ui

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
	"keyward/internal/license"
)

//go:embed templates static
var files embed.FS

// Templates returns one package's page templates by name. They are parsed at first use.
type Templates func() map[string]*template.Template

var templates = NewTemplates(files, nil)

// NewTemplates puts each templates/*.html of a package inside the layout. A page can use the shared
// parts and functions, and also the package's own templates/parts/*.html and funcs.
func NewTemplates(own fs.FS, funcs template.FuncMap) Templates {
	return sync.OnceValue(func() map[string]*template.Template {
		const parts = "templates/parts/*.html"
		layout := template.Must(template.New("layout.html").Funcs(formats).Funcs(funcs).ParseFS(files, parts))
		if ownParts, _ := fs.Glob(own, parts); len(ownParts) > 0 {
			layout = template.Must(layout.ParseFS(own, parts))
		}
		pages := map[string]*template.Template{}
		paths, _ := fs.Glob(own, "templates/*.html")
		for _, file := range paths {
			name := strings.TrimSuffix(path.Base(file), ".html")
			pages[name] = template.Must(template.Must(layout.Clone()).ParseFS(own, file))
		}
		return pages
	})
}

// frame is the data that every template receives. Page holds what is particular to one page.
type frame[Page any] struct {
	Title string
	Page  Page
	// Root is /admin or /portal.
	Root string
	// Grant is nil before signing in.
	Grant *consumer.Grant
	// Consumer is the consumer that the path names, if any. Base is the path that its pages start with.
	Consumer consumer.Consumer
	Base     string
	Outside  bool
	Outcome  Outcome

	Admin, CanRead, CanWrite, CanDelete bool

	visit *Visit
}

// Vendor returns the name that a page of the portal bears, if it is known.
func (f frame[Page]) Vendor() string { return f.visit.Vendor }

// Features returns what the consumer's provider offers.
func (f frame[Page]) Features() license.Features { return f.visit.Features() }

// BuysSites reports whether the consumer's licenses are sites, for each of which an outside provider bills.
func (f frame[Page]) BuysSites() bool { return f.visit.BuysSites() }

// LicenseNoun returns what the consumer's provider calls a license.
func (f frame[Page]) LicenseNoun() string { return f.visit.LicenseNoun() }

// Render sends the named page of a set of templates. If the template fails, nothing is sent.
func Render[Page any](v *Visit, set Templates, name, title string, page Page) error {
	f := frame[Page]{
		Title: title, Page: page, Root: "/admin", Grant: v.Grant, Consumer: v.Consumer, Base: v.Base(), Outside: v.HasOutsideProvider(), Outcome: v.Outcome,
		Admin: v.Can(Admin), CanRead: v.Can(Reader), CanWrite: v.Can(Writer), CanDelete: v.Can(Deleter), visit: v,
	}
	if strings.HasPrefix(v.URL.Path, "/portal") {
		f.Root = "/portal"
	}
	var html bytes.Buffer
	if err := set()[name].Execute(&html, f); err != nil {
		return err
	}
	v.Writer.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.Writer.WriteHeader(cmp.Or(v.status, http.StatusOK))
	_, _ = html.WriteTo(v.Writer)
	return nil
}

// ServeStatic serves the stylesheets.
func ServeStatic(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "max-age=300")
	http.ServeFileFS(w, r, files, "static/"+chi.URLParam(r, "file")) //nolint:gosec // An embedded file system has nothing outside it to reach.
}
