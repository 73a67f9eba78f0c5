package apitest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// recorder keeps a failure instead of failing the test.
type recorder struct {
	testing.TB
	failure string
}

func (r *recorder) Errorf(format string, args ...any) { r.failure = fmt.Sprintf(format, args...) }

func TestCheck(t *testing.T) {
	t.Parallel()
	const (
		plain   = "application/json; charset=utf-8"
		problem = "application/problem+json"
		license = `{"id":"lic_1","key":"k","name":"n","domains":[],"created_at":"2026-01-01T00:00:00Z"}`
		list    = `{"data":[` + license + `],"meta":{"next_cursor":null,"per_page":1,"total":1}}`
	)
	failed := func(status int) string {
		return fmt.Sprintf(`{"type":"about:blank","title":"t","status":%d,"code":"c","detail":"d",
			"request_id":"r","errors":{"name":["is required"]}}`, status)
	}
	edited := func(old, replacement string) string { return strings.Replace(list, old, replacement, 1) }

	tests := []struct {
		name, request     string
		status            int
		contentType, body string
		failure           string
	}{
		{"list", "GET http://any.example/api/licenses?per_page=1", 200, plain, list, ""},
		{"escaped slash", "GET /api/licenses/a%2Fb", 200, plain, `{"data":` + license + `}`, ""},
		{"not modified", "GET /api/licenses", 304, "", "", ""},
		{"page", "GET /docs", 200, "text/html; charset=utf-8", "<p>", ""},
		{"default problem", "GET /api/me", 500, problem, failed(500), ""},
		{"unknown route", "GET /nowhere", 404, problem, failed(404), ""},
		{"unknown method", "HEAD /api/me", 405, problem, "", ""},

		{"extra field in an array", "GET /api/licenses", 200, plain, edited(`"key"`, `"x":1,"key"`), "$.data[0].x is not"},
		{"extra field under allOf", "GET /api/licenses", 200, plain, edited(`"total"`, `"sum"`), "$.meta.sum is not"},
		{"missing field", "GET /api/licenses", 200, plain, edited(`"key":"k",`, ""), `"key" is missing`},
		{"bad time", "GET /api/licenses", 200, plain, edited("T00", " 00"), "date-time"},
		{"missing header", "GET /api/me", 429, problem, failed(429), "Retry-After is missing"},
		{"unwanted body", "DELETE /api/licenses/k", 204, plain, "{}", "no body"},
		{"undeclared success", "GET /api/licenses", 202, plain, list, "content type"},
		{"plain 404", "GET /nowhere", 404, "text/plain", "404", "content type"},
		{"two statuses", "GET /api/me", 500, problem, failed(502), "status 502"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			method, target, _ := strings.Cut(tt.request, " ")
			header := http.Header{"Content-Type": {tt.contentType}, "X-Request-Id": {"r"}, "Etag": {`"e"`}}
			got := &recorder{TB: t}
			Check(got, httptest.NewRequest(method, target, nil), tt.status, header, []byte(tt.body))
			if tt.failure == "" {
				assert.Empty(t, got.failure)
			} else {
				assert.Contains(t, got.failure, tt.failure)
			}
		})
	}
}

func TestRoutes(t *testing.T) {
	t.Parallel()
	assert.IsIncreasing(t, Routes())
	assert.Contains(t, Routes(), "GET /api/licenses/{license}")
}

func TestEveryResponseHasAnExampleThatPassesCheck(t *testing.T) {
	t.Parallel()
	for _, route := range Routes() {
		method, path, _ := strings.Cut(route, " ")
		responses := spec().Paths.Value(path).GetOperation(method).Responses
		require.NotNil(t, responses.Default(), route)
		assert.Equal(t, "#/components/responses/Problem", responses.Default().Ref, route)

		for status, response := range responses.Map() {
			for _, media := range response.Value.Content {
				example, err := json.Marshal(media.Example)
				require.NoError(t, err)
				assert.NoError(t, checkJSON(example, media.Schema), "%s %s", route, status)
			}
		}
	}
}
