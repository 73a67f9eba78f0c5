package httpapi

import (
	"time"

	"keyward/internal/field"
	"keyward/internal/license"
)

type licenseJSON struct {
	ID        string    `json:"id"`
	Key       string    `json:"key"`
	Name      string    `json:"name"`
	Domains   []string  `json:"domains"`
	CreatedAt time.Time `json:"created_at"`
}

func newLicenseJSON(l license.License) licenseJSON {
	return licenseJSON{ID: l.ID, Key: l.Key, Name: l.Name, Domains: l.Domains, CreatedAt: l.CreatedAt}
}

// freshnessJSON is in the meta of an outside provider's answers.
type freshnessJSON struct {
	Stale     bool      `json:"stale"`
	FetchedAt time.Time `json:"fetched_at"`
}

func newFreshnessJSON(source license.Source) *freshnessJSON {
	if !source.Cached() {
		return nil
	}
	return &freshnessJSON{Stale: source.Stale, FetchedAt: source.FetchedAt}
}

type licenseListMeta struct {
	cursorMeta
	Total *int `json:"total,omitzero"`
	*freshnessJSON
}

func encodeLicenses(page license.Page, perPage int) ([]byte, error) {
	meta := licenseListMeta{cursorMeta: newCursorMeta(page.Next, perPage), freshnessJSON: newFreshnessJSON(page.Source)}
	if page.Source.Cached() {
		meta.Total = &page.Total
	}
	return encode(envelope[[]licenseJSON, licenseListMeta]{each(page.Items, newLicenseJSON), &meta})
}

// licenseFields is the body of a create or a change.
type licenseFields struct {
	Name    field.Optional[string] `json:"name"`
	Domain  *string                `json:"domain"`
	Domains *[]string              `json:"domains"`
}

func (f licenseFields) input() license.Input {
	return license.Input{Name: f.Name, Domain: sent(f.Domain), Domains: sent(f.Domains)}
}
