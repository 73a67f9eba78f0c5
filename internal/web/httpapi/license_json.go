package httpapi

import (
	"cmp"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"keyward/internal/license"
	"keyward/internal/web/wire"
)

type licenseJSON struct {
	ID        string         `json:"id"`
	Key       string         `json:"key"`
	Name      string         `json:"name"`
	Domains   []string       `json:"domains"`
	CreatedAt time.Time      `json:"created_at"`
	Reference *string        `json:"reference"`
	Email     *string        `json:"email"`
	Metadata  jsontext.Value `json:"metadata"`
	*termsJSON
}

// termsJSON is what the built-in provider adds.
type termsJSON struct {
	Status         license.Status       `json:"status"`
	ExpiresAt      *time.Time           `json:"expires_at"`
	MaxActivations *int                 `json:"max_activations"`
	Entitlements   license.Entitlements `json:"entitlements"`
	Plan           *string              `json:"plan"`
	Grace          *license.Period      `json:"grace"`
	GraceUntil     *time.Time           `json:"grace_until"`
	InGrace        bool                 `json:"in_grace"`
	UpdatesUntil   *time.Time           `json:"updates_until"`
	Meters         license.Meters       `json:"meters"`
	Effective      effectiveJSON        `json:"effective"`
}

type effectiveJSON struct {
	Product        *string              `json:"product"`
	Entitlements   license.Entitlements `json:"entitlements"`
	MaxActivations *int                 `json:"max_activations"`
	Meters         license.Meters       `json:"meters"`
}

func newLicenseJSON(l license.License) licenseJSON {
	j := licenseJSON{ID: l.ID, Key: l.Key, Name: l.Name, Domains: l.Domains, CreatedAt: l.CreatedAt}
	tags := *cmp.Or(l.Tags, &license.Tags{})
	if t := l.Terms; t != nil {
		tags = license.Tags{Reference: t.Reference, Email: t.Email, Metadata: t.Metadata}
		e, plan := t.Effective(), t.Follows()
		j.termsJSON = &termsJSON{
			t.Status, t.ExpiresAt, t.MaxActivations, t.Entitlements,
			wire.OrNull(plan.Code), wire.OrNull(t.Grace), t.GraceUntil(), t.InGrace, t.UpdatesUntil, t.Meters,
			effectiveJSON{wire.OrNull(plan.Product), e.Entitlements, e.MaxActivations, e.Meters},
		}
	}
	if j.Reference, j.Email, j.Metadata = wire.OrNull(tags.Reference), wire.OrNull(tags.Email), tags.Metadata; len(j.Metadata) == 0 {
		j.Metadata = jsontext.Value("{}")
	}
	return j
}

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

func encodeLicenses(page license.Page, perPage int) ([]byte, error) {
	return wire.Encode(wire.Envelope[[]licenseJSON, licenseListMeta]{Data: each(page.Items, newLicenseJSON), Meta: newLicenseListMeta(page, perPage)})
}
