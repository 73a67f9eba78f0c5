package httpapi

import (
	"cmp"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"keyward/internal/field"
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
			orNull(plan.Code), orNull(t.Grace), t.GraceUntil(), t.InGrace, t.UpdatesUntil, t.Meters,
			effectiveJSON{orNull(plan.Product), e.Entitlements, e.MaxActivations, e.Meters},
		}
	}
	if j.Reference, j.Email, j.Metadata = orNull(tags.Reference), orNull(tags.Email), tags.Metadata; len(j.Metadata) == 0 {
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

// licenseFields is the body of a create or a change.
type licenseFields struct {
	Name    field.Optional[string] `json:"name"`
	Domain  *string                `json:"domain"`
	Domains *[]string              `json:"domains"`

	// For these, null clears the field.
	ExpiresAt      field.Optional[*timestamp]           `json:"expires_at"`
	MaxActivations field.Optional[*int]                 `json:"max_activations"`
	Entitlements   field.Optional[license.Entitlements] `json:"entitlements"`
	Reference      field.Optional[string]               `json:"reference"`
	Metadata       field.Optional[jsontext.Value]       `json:"metadata"`
	Plan           field.Optional[string]               `json:"plan"`
	Email          field.Optional[string]               `json:"email"`
	Grace          field.Optional[license.Period]       `json:"grace"`
	UpdatesUntil   field.Optional[*timestamp]           `json:"updates_until"`
	Meters         field.Optional[license.Meters]       `json:"meters"`

	Key       *string    `json:"key"`
	CreatedAt *timestamp `json:"created_at"`
	Suspended *bool      `json:"suspended"`
}

func (f licenseFields) input() license.Input {
	return license.Input{Name: f.Name, Domain: sent(f.Domain), Domains: sent(f.Domains), Terms: license.TermsChange{
		ExpiresAt: optionalTime(f.ExpiresAt), UpdatesUntil: optionalTime(f.UpdatesUntil),
		Plan: f.Plan, Email: f.Email, Grace: f.Grace, Meters: f.Meters,
		MaxActivations: f.MaxActivations, Entitlements: f.Entitlements, Reference: f.Reference, Metadata: f.Metadata,
		Key: sent(f.Key), CreatedAt: sent(f.CreatedAt.time()), Suspended: sent(f.Suspended),
	}}
}
