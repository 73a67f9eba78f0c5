package apidocs

import (
	"crypto/sha256"
	"encoding/base64"
	"html"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/api"
	"keyward/api/apitest"
)

func get(spec []byte) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	Handler(spec).ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/docs", nil))
	return w
}

func TestPageShowsEveryRoute(t *testing.T) {
	t.Parallel()
	markup := get(api.Spec).Body.String()
	text := html.UnescapeString(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(markup, ""))

	for _, route := range apitest.Routes() {
		assert.Contains(t, text, route+"\n")
	}
	for what, want := range map[string]string{
		"a shared parameter":  "per_page integer, in query, default 100",
		"a field under allOf": "data.token string required",
		"a field in an array": "data[].last_used_at date-time or null",
		"a merged example":    "\"updated_at\": \"2026-03-01T08:00:00Z\",\n    \"token_id\"",
		"a path filled in":    `curl -X DELETE "$KEYWARD_URL/api/licenses/lic_`,
		"an admin's command":  "$KEYWARD_ADMIN_TOKEN\" \\\n  -d '{\"name\": \"storefront\"",
		"a tokenless command": `curl "$KEYWARD_URL/healthz"Example response`,
	} {
		if !strings.Contains(text, want) { // assert.Contains would print the whole page
			t.Errorf("the page lacks %s: %s", what, want)
		}
	}
	for _, link := range regexp.MustCompile(`href="#([^"]*)"`).FindAllStringSubmatch(markup, -1) {
		assert.Equal(t, 1, strings.Count(markup, ` id="`+link[1]+`"`), "targets of %s", link[0])
	}
}

func TestPageIsSelfContained(t *testing.T) {
	t.Parallel()
	w := get(api.Spec)
	assert.Empty(t, regexp.MustCompile(`<script|<link|src=|style=|href="(\w+:|//)|url\(|@import`).FindString(w.Body.String()))

	style := regexp.MustCompile(`(?s)<style>(.*)</style>`).FindSubmatch(w.Body.Bytes())
	require.NotNil(t, style)
	hash := sha256.Sum256(style[1])
	policy := w.Header().Get("Content-Security-Policy")
	assert.Contains(t, policy, "default-src 'none'")
	assert.Contains(t, policy, "style-src 'sha256-"+base64.StdEncoding.EncodeToString(hash[:])+"'")
}

func TestDescriptionsAreEscaped(t *testing.T) {
	t.Parallel()
	assert.Contains(t, get([]byte("info: {description: '<b> and `<i>`'}")).Body.String(), "&lt;b&gt; and <code>&lt;i&gt;</code>")
}

func TestAKeyOverridesTheOneThatItMerges(t *testing.T) {
	t.Parallel()
	doc, err := parse([]byte(`{base: &base {title: Old, version: v1}, info: {<<: *base, title: New}}`))
	require.NoError(t, err)
	assert.Equal(t, "New v1", doc.Info.Title+" "+doc.Info.Version)
}

func TestBrokenSpecNamesItsFault(t *testing.T) {
	t.Parallel()
	for spec, want := range map[string]string{
		`a: {$ref: '#/b'}`:       "nothing is at #/b",
		`a: {b: {$ref: '#/a'}}`:  "leads back to itself",
		`paths: [a]`:             "expected a mapping",
		`paths: {/a: {get: {}}}`: "GET /a has no declared tag",
	} {
		_, err := render([]byte(spec))
		assert.ErrorContains(t, err, want)
	}
}
