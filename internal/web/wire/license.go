package wire

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"keyward/internal/field"
	"keyward/internal/license"
)

// LicenseFields is the body of a create or a change.
type LicenseFields struct {
	Name    field.Optional[string] `json:"name,omitzero"`
	Domain  *string                `json:"domain,omitzero"`
	Domains *[]string              `json:"domains,omitzero"`

	// In these fields, a null clears the value.
	license.TermsChange

	// These three hide the fields of the same names in TermsChange, because a create takes their null for "not sent".
	Key       *string                    `json:"key,omitzero"`
	CreatedAt field.Optional[*time.Time] `json:"created_at,omitzero"`
	Suspended *bool                      `json:"suspended,omitzero"`
}

// Input returns the fields for the use case.
func (f LicenseFields) Input() license.Input {
	terms := f.TermsChange
	terms.Key = Sent(f.Key)
	terms.CreatedAt = Sent(f.CreatedAt.Value)
	terms.Suspended = Sent(f.Suspended)
	return license.Input{
		Name:          f.Name,
		Domain:        Sent(f.Domain),
		Domains:       Sent(f.Domains),
		Terms:         terms,
		NullCreatedAt: f.CreatedAt.Set && f.CreatedAt.Value == nil,
	}
}

// License is a license as the API shows it.
type License struct {
	ID        string         `json:"id"`
	Key       string         `json:"key"`
	Name      string         `json:"name"`
	Domains   []string       `json:"domains"`
	CreatedAt time.Time      `json:"created_at"`
	Reference *string        `json:"reference"`
	Email     *string        `json:"email"`
	Metadata  jsontext.Value `json:"metadata"`
	*Terms
}

// Terms are the fields of a license that has a lifecycle.
type Terms struct {
	Status         license.Status `json:"status"`
	ExpiresAt      *time.Time     `json:"expires_at"`
	MaxActivations *int           `json:"max_activations"`
	Plan           *string        `json:"plan"`
	Effective      Effective      `json:"effective"`
	// WaitingTerm tells a term that has not started from one that never ends.
	WaitingTerm license.Period `json:"waiting_term,omitzero"`
	*BuiltInTerms
}

// BuiltInTerms are the fields that only the built-in provider's licenses have.
type BuiltInTerms struct {
	Entitlements license.Entitlements `json:"entitlements"`
	Grace        *license.Period      `json:"grace"`
	GraceUntil   *time.Time           `json:"grace_until"`
	InGrace      bool                 `json:"in_grace"`
	UpdatesUntil *time.Time           `json:"updates_until"`
	Meters       license.Meters       `json:"meters"`

	UnlimitedActivations bool `json:"unlimited_activations"`
}

// Effective is what holds for a license once its own values are laid over its plan's.
type Effective struct {
	MaxActivations *int `json:"max_activations"`
	*BuiltInEffective
}

// BuiltInEffective is the part of Effective that only the built-in provider's licenses have.
type BuiltInEffective struct {
	Product      *string              `json:"product"`
	Entitlements license.Entitlements `json:"entitlements"`
	Meters       license.Meters       `json:"meters"`
}

// NewLicense returns a license of the built-in provider as the API shows it.
func NewLicense(l license.License) License {
	shown := NewOutsideLicense(l)
	if t := l.Terms; t != nil {
		effective := t.Effective()
		shown.Effective.BuiltInEffective = &BuiltInEffective{
			Product:      OrNull(t.Follows().Product),
			Entitlements: effective.Entitlements,
			Meters:       effective.Meters,
		}
		shown.BuiltInTerms = newBuiltInTerms(t)
	}
	return shown
}

// NewOutsideLicense returns an outside provider's license as the API shows it. It leaves out the built-in
// terms, because an empty value would claim that the provider has none, such as no entitlements.
func NewOutsideLicense(l license.License) License {
	t := l.TermsOrTags()
	shown := License{
		ID:        l.ID,
		Key:       l.Key,
		Name:      l.Name,
		Domains:   l.Domains,
		CreatedAt: l.CreatedAt,
		Reference: OrNull(t.Reference),
		Email:     OrNull(t.Email),
		Metadata:  t.Metadata,
	}
	if len(shown.Metadata) == 0 {
		shown.Metadata = jsontext.Value("{}")
	}
	if l.Terms != nil {
		shown.Terms = &Terms{
			Status:         t.Status,
			ExpiresAt:      t.ExpiresAt,
			WaitingTerm:    t.Waiting().Duration,
			MaxActivations: t.MaxActivations,
			Plan:           OrNull(t.Follows().Code),
			Effective:      Effective{MaxActivations: t.SeatLimit()},
		}
	}
	return shown
}

func newBuiltInTerms(t *license.Terms) *BuiltInTerms {
	return &BuiltInTerms{
		Entitlements: t.Entitlements,
		Grace:        OrNull(t.Grace),
		GraceUntil:   t.GraceUntil(),
		InGrace:      t.InGrace,
		UpdatesUntil: t.UpdatesUntil,
		Meters:       t.Meters,

		UnlimitedActivations: t.UnlimitedActivations,
	}
}

// ExportedLicense is a license as an export holds it. An import reads it as LicenseFields.
// Files outlive releases, so add to the names, and never rename one.
type ExportedLicense struct {
	ID        string         `json:"id"`
	Key       string         `json:"key"`
	Name      string         `json:"name"`
	Domains   []string       `json:"domains"`
	CreatedAt time.Time      `json:"created_at"`
	Email     string         `json:"email,omitzero"`
	Reference string         `json:"reference,omitzero"`
	Metadata  jsontext.Value `json:"metadata,omitempty"`
	Plan      string         `json:"plan,omitzero"`
	Suspended bool           `json:"suspended,omitzero"`
	Unpaid    bool           `json:"unpaid,omitzero"`
	Renews    *bool          `json:"renews,omitzero"`
	// These three are written even as null. If they were left out, an import would set them anew from the plan.
	ExpiresAt    *time.Time      `json:"expires_at"`
	Grace        *license.Period `json:"grace"`
	UpdatesUntil *time.Time      `json:"updates_until"`

	MaxActivations *int                 `json:"max_activations,omitzero"`
	Entitlements   license.Entitlements `json:"entitlements,omitempty"`
	Meters         license.Meters       `json:"meters,omitzero"`
	Unstarted      *license.Unstarted   `json:"unstarted,omitzero"`
	TrialOf        string               `json:"trial_of,omitzero"`
	BillingDay     int                  `json:"billing_day,omitzero"`

	UnlimitedActivations bool `json:"unlimited_activations,omitzero"`
}

// NewExportedLicense returns a license as an export holds it.
func NewExportedLicense(l license.License) ExportedLicense {
	t := l.TermsOrTags()
	return ExportedLicense{
		ID:             l.ID,
		Key:            l.Key,
		Name:           l.Name,
		Domains:        l.Domains,
		CreatedAt:      l.CreatedAt,
		Email:          t.Email,
		Reference:      t.Reference,
		Metadata:       t.Metadata,
		Plan:           t.Follows().Code,
		Suspended:      t.Status == license.Suspended,
		Unpaid:         t.Unpaid,
		Renews:         t.Renews,
		ExpiresAt:      t.ExpiresAt,
		Grace:          OrNull(t.Grace),
		UpdatesUntil:   t.UpdatesUntil,
		MaxActivations: t.MaxActivations,
		Entitlements:   t.Entitlements,
		Meters:         t.Meters,
		Unstarted:      t.Unstarted,
		TrialOf:        t.TrialOf,
		BillingDay:     l.HiddenBillingDay(),

		UnlimitedActivations: t.UnlimitedActivations,
	}
}
