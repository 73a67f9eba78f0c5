// Package apidocs serves the API reference: Swagger UI, embedded in the binary,
// so that it works on a closed network.
package apidocs

import (
	_ "embed"
	"html/template"
	"net/http"

	"github.com/swaggest/swgui"
	"github.com/swaggest/swgui/v5emb"
)

// policy lets the page reach this server and no other. Swagger UI starts from an
// inline script, and styles its elements inline.
const policy = "default-src 'self'; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'; " +
	"img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

//go:embed examples.js
var examplesScript string

// Handler serves the reference at path, and its assets below that.
func Handler(path, specPath string) http.Handler {
	ui := v5emb.NewHandlerWithConfig(swgui.Config{
		Title: "Keyward", SwaggerJSON: specPath, BasePath: path,
		AppendHead: `<meta name="viewport" content="width=device-width, initial-scale=1"><style>.response-col_links{display:none}</style>`,
		AppendHTML: template.HTML("<script>" + examplesScript + "</script>"), //nolint:gosec // our own file
		SettingsUI: map[string]string{"requestInterceptor": "fillInIds", "responseInterceptor": "noteNewLicense"},
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		ui.ServeHTTP(w, r)
	})
}
