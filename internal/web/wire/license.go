package wire

import (
	"github.com/go-json-experiment/json/jsontext"

	"keyward/internal/field"
	"keyward/internal/license"
)

// LicenseFields is the body of a create or a change.
type LicenseFields struct {
	Name    field.Optional[string] `json:"name,omitzero"`
	Domain  *string                `json:"domain,omitzero"`
	Domains *[]string              `json:"domains,omitzero"`

	// For these, null clears the field.
	ExpiresAt      field.Optional[*Time]                `json:"expires_at,omitzero"`
	MaxActivations field.Optional[*int]                 `json:"max_activations,omitzero"`
	Entitlements   field.Optional[license.Entitlements] `json:"entitlements,omitzero"`
	Reference      field.Optional[string]               `json:"reference,omitzero"`
	Metadata       field.Optional[jsontext.Value]       `json:"metadata,omitzero"`
	Plan           field.Optional[string]               `json:"plan,omitzero"`
	Email          field.Optional[string]               `json:"email,omitzero"`
	Grace          field.Optional[license.Period]       `json:"grace,omitzero"`
	UpdatesUntil   field.Optional[*Time]                `json:"updates_until,omitzero"`
	Meters         field.Optional[license.Meters]       `json:"meters,omitzero"`

	Key       *string `json:"key,omitzero"`
	CreatedAt *Time   `json:"created_at,omitzero"`
	Suspended *bool   `json:"suspended,omitzero"`
}

// Input returns the fields for the use case.
func (f LicenseFields) Input() license.Input {
	return license.Input{Name: f.Name, Domain: Sent(f.Domain), Domains: Sent(f.Domains), Terms: license.TermsChange{
		ExpiresAt: optionalTime(f.ExpiresAt), UpdatesUntil: optionalTime(f.UpdatesUntil),
		Plan: f.Plan, Email: f.Email, Grace: f.Grace, Meters: f.Meters,
		MaxActivations: f.MaxActivations, Entitlements: f.Entitlements, Reference: f.Reference, Metadata: f.Metadata,
		Key: Sent(f.Key), CreatedAt: Sent(f.CreatedAt.Pointer()), Suspended: Sent(f.Suspended),
	}}
}
