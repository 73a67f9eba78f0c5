// Package seller is the dashboard's pages for a vendor, or for a platform that buys
// licenses: the home page, licenses, plans, and import and export.
package seller

import (
	"embed"
	"html/template"
	"net/url"

	"keyward/internal/license"
	"keyward/internal/provider/drift"
	"keyward/internal/provider/local"
	"keyward/internal/stripe"
	"keyward/internal/web/dashboard/ui"
)

// Dashboard is the seller's part of the dashboard.
type Dashboard struct {
	ui.Dashboard
	Licensees license.LicenseeService
	Tallies   local.Tallies
	Reports   drift.Reports
	Stripe    *stripe.Service
	// Alerts returns what is wrong for the visit's consumer.
	Alerts func(*ui.Visit) ([]ui.Alert, error)
}

//go:embed templates
var files embed.FS

var templates = ui.NewTemplates(files, template.FuncMap{
	"terms":        license.License.TermsOrTags,
	"metadata":     metadataText,
	"entitlements": entitlementsText,
	"mailResult":   newMailResult,
	"meters":       metersText,
	"php":          phpString,
	"pathEscape":   url.PathEscape,
})
