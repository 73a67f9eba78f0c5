package httpapi

import (
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/go-chi/chi/v5"

	"keyward/internal/fault"
	"keyward/internal/field"
)

// tidyPath makes the router use the escaped path, so that a license key may contain a slash. It also
// drops a trailing slash, and routes HEAD as GET.
func tidyPath(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		route := chi.RouteContext(r.Context())
		route.RoutePath = strings.TrimSuffix(r.URL.EscapedPath(), "/")
		if r.Method == http.MethodHead {
			route.RouteMethod = http.MethodGet
		}
		next.ServeHTTP(w, r)
	})
}

// param returns a parameter of the path. A value that is not valid text cannot name anything that is
// stored, so it becomes "".
func param(r *http.Request, name string) string {
	value, err := url.PathUnescape(chi.URLParam(r, name))
	if err != nil || !isText(value) {
		return ""
	}
	return field.Trim(value)
}

// isText reports whether Postgres can store s in a text column.
func isText(s string) bool { return utf8.ValidString(s) && !strings.ContainsRune(s, 0) }

func notFound(http.ResponseWriter, *http.Request) error {
	return fault.New(fault.NotFound, "there is no such route; /docs lists them")
}

func (s *Server) methodNotAllowed(w http.ResponseWriter, r *http.Request) error {
	var allowed []string
	for _, method := range methods {
		if s.Router.Match(chi.NewRouteContext(), method, chi.RouteContext(r.Context()).RoutePath) {
			allowed = append(allowed, method)
		}
	}
	if len(allowed) == 0 {
		return notFound(w, r)
	}
	allow := strings.Join(allowed, ", ")
	w.Header().Set("Allow", allow)
	return fault.New(fault.MethodNotAllowed, "this route takes %s", allow)
}
