package httpapi

import (
	"time"

	"keyward/internal/license"
	"keyward/internal/web/wire"
)

// freshnessJSON is in the meta of an outside provider's answers, and of the standby's.
type freshnessJSON struct {
	Stale     bool      `json:"stale"`
	FetchedAt time.Time `json:"fetched_at,omitzero"`
}

func newFreshnessJSON(source license.Source) *freshnessJSON {
	if !source.Cached() && !source.Stale {
		return nil
	}
	return &freshnessJSON{Stale: source.Stale, FetchedAt: source.FetchedAt}
}

type licenseListMeta struct {
	cursorMeta
	Total *int `json:"total,omitzero"`
	*freshnessJSON
}

func newLicenseListMeta(page license.Page, perPage int) *licenseListMeta {
	meta := &licenseListMeta{cursorMeta: newCursorMeta(page.Next, perPage), freshnessJSON: newFreshnessJSON(page.Source)}
	if page.Source.Cached() {
		meta.Total = &page.Total
	}
	return meta
}

// licenseView returns the function that shows the licenses of a provider.
func licenseView(features license.Features) func(license.License) wire.License {
	if features.Authority == nil {
		return wire.NewOutsideLicense
	}
	return wire.NewLicense
}

func encodeLicenses(licenses license.Service, page license.Page, perPage int) ([]byte, error) {
	shown := each(page.Items, licenseView(licenses.Features()))
	return wire.Encode(wire.Envelope[[]wire.License, licenseListMeta]{Data: shown, Meta: newLicenseListMeta(page, perPage)})
}
