// Package apitest checks the server's answers against the OpenAPI description, so that every HTTP test
// is also a test of the documentation.
package apitest

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"keyward/api"
)

// spec returns the parsed description. It panics if the description is invalid, because no test could
// then pass.
var spec = sync.OnceValue(func() *openapi3.T {
	doc, err := openapi3.NewLoader().LoadFromData(api.Spec)
	if err == nil {
		err = doc.Validate(context.Background())
	}
	if err != nil {
		panic(fmt.Errorf("api/openapi.yaml: %w", err))
	}
	return doc
})

// Check fails t unless the description allows this answer to req, whatever its
// host. It is stricter than a client should be: an undeclared JSON field fails.
// An undeclared status, route or method must have got a problem document.
//
// Check does not stop the test, so it may be called from any goroutine.
func Check(t testing.TB, req *http.Request, status int, header http.Header, body []byte) {
	t.Helper()
	got := answer{status: status, header: header, body: body, head: req.Method == http.MethodHead}
	if err := got.conformsTo(declaredResponse(req, status)); err != nil {
		t.Errorf("%s %s: the %d answer departs from api/openapi.yaml: %v\nbody: %.2000s",
			req.Method, req.URL.EscapedPath(), status, err, body)
	}
}

// Routes returns the described routes, sorted, as in "GET /api/licenses/{license}".
func Routes() []string {
	var routes []string
	for path, item := range spec().Paths.Map() {
		for method := range item.Operations() {
			routes = append(routes, method+" "+path)
		}
	}
	slices.Sort(routes)
	return routes
}

// declaredResponse returns the response that is declared for the route and status. If there is none,
// it returns the problem document, which is every operation's default response.
func declaredResponse(req *http.Request, status int) *openapi3.Response {
	if op := operation(req); op != nil {
		if response := op.Responses.Status(status); response != nil {
			return response.Value
		}
	}
	return spec().Components.Responses["Problem"].Value
}

var patterns = sync.OnceValue(func() []string { return spec().Paths.InMatchingOrder() })

func operation(req *http.Request) *openapi3.Operation {
	paths := spec().Paths
	segments := strings.Split(req.URL.EscapedPath(), "/")
	for _, pattern := range patterns() {
		if slices.EqualFunc(strings.Split(pattern, "/"), segments, segmentMatches) {
			return paths.Value(pattern).Operations()[req.Method]
		}
	}
	return nil
}

func segmentMatches(pattern, segment string) bool {
	return pattern == segment || strings.HasPrefix(pattern, "{") && segment != ""
}
