package license

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"keyward/internal/fault"
	"keyward/internal/field"
)

// This file lists a license's fields: as they are held (Terms), as a request sets them
// (TermsChange), and as they are compared (ownFields). No other file of this package lists them.

// Terms are what a provider keeps besides a license's name and domains. The
// JSON names are a stored format.
type Terms struct {
	Status Status `json:"status"`
	// ExpiresAt is nil if the license never expires.
	ExpiresAt *time.Time `json:"expires_at"`
	// MaxActivations is nil if no activation is needed.
	MaxActivations *int         `json:"max_activations"`
	Entitlements   Entitlements `json:"entitlements"`
	Reference      string       `json:"reference"`
	// Metadata is the vendor's own object, which licensees never see.
	Metadata jsontext.Value `json:"metadata"`
	Email    string         `json:"email,omitzero"`

	// Plan is the plan as it was when the license was read, or nil if the license has no plan.
	Plan *Plan `json:"plan,omitzero"`
	// Grace is how long past ExpiresAt the license stays Active, and InGrace is set for that time.
	Grace   Period `json:"grace,omitzero"`
	InGrace bool   `json:"in_grace,omitzero"`
	// UpdatesUntil is the date of the last release that is covered, or nil if all releases are.
	UpdatesUntil *time.Time `json:"updates_until,omitzero"`
	Meters       Meters     `json:"meters,omitempty"`
	// Unstarted is set while dates wait for the first activation.
	Unstarted *Unstarted `json:"unstarted,omitzero"`
	// TrialOf names the seat that started the license as a trial. It is cleared when the
	// license moves to a plan that is not a trial, or to no plan.
	TrialOf string `json:"trial_of,omitzero"`
	// BillingDay remembers the day of the month through months that are too short for it. 0 stands for the
	// day of the license's CreatedAt. License.BillingDay returns the day that applies.
	BillingDay int `json:"billing_day,omitzero"`
	// UnlimitedActivations lifts the plan's limit on seats. A nil MaxActivations cannot say that, because it
	// follows the plan.
	UnlimitedActivations bool `json:"unlimited_activations,omitzero"`
	// Unpaid is set while the license is suspended because none of its payments stands. A payment lifts only
	// such a suspension.
	Unpaid bool `json:"unpaid,omitzero"`
	// Renews says whether a subscription will pay for the license again. It is nil if nothing has said so.
	Renews *bool `json:"renews,omitzero"`
}

// TermsChange is the part of a create or an update that sets Terms. An outside provider's
// license takes only the fields that are also Tags. The JSON names are those of the API.
// Stored idempotency fingerprints depend on them and on their order.
type TermsChange struct {
	ExpiresAt      field.Optional[*time.Time]     `json:"expires_at,omitzero"`
	MaxActivations field.Optional[*int]           `json:"max_activations,omitzero"`
	Entitlements   field.Optional[Entitlements]   `json:"entitlements,omitzero"`
	Reference      field.Optional[string]         `json:"reference,omitzero"`
	Metadata       field.Optional[jsontext.Value] `json:"metadata,omitzero"`
	// Plan is an id or a code.
	Plan         field.Optional[string]     `json:"plan,omitzero"`
	Email        field.Optional[string]     `json:"email,omitzero"`
	Grace        field.Optional[Period]     `json:"grace,omitzero"`
	UpdatesUntil field.Optional[*time.Time] `json:"updates_until,omitzero"`
	Meters       field.Optional[Meters]     `json:"meters,omitzero"`

	UnlimitedActivations field.Optional[bool] `json:"unlimited_activations,omitzero"`

	// These three fields bring in a license from another server, so only a create takes them.
	Key       field.Optional[string]    `json:"key,omitzero"`
	CreatedAt field.Optional[time.Time] `json:"created_at,omitzero"`
	Suspended field.Optional[bool]      `json:"suspended,omitzero"`

	// RestartDates makes a change of plan count the dates from now. Only an update takes it.
	RestartDates field.Optional[bool] `json:"restart_dates,omitzero"`
}

// check returns t normalised, except for the email, which Input.check does. A null empties its field.
func (t TermsChange) check(faults fault.Fields) TermsChange {
	checkSeatLimit(t.MaxActivations.Value, faults)
	faults.AddIf(t.UnlimitedActivations.Value && t.MaxActivations.Value != nil, "unlimited_activations", "cannot be true together with a number in max_activations")
	checkPeriod(&t.Grace.Value, "grace", 0, maxPeriod, faults)
	refuseBlank("plan", t.Plan.Value, faults)
	t.Plan.Value = optional(field.Name, "plan", t.Plan.Value, faults)
	t.Reference.Value = optional(field.Name, "reference", t.Reference.Value, faults)
	if t.Meters.Set {
		t.Meters.Value = checkMeters(t.Meters.Value, "", faults)
	}
	if t.Entitlements.Set {
		t.Entitlements.Value = checkEntitlements(t.Entitlements.Value, faults)
	}
	if t.Metadata.Set {
		t.Metadata.Value = checkMetadata(t.Metadata.Value, faults)
	}
	if t.Key.Set {
		t.Key.Value = checkKey(t.Key.Value, faults)
	}
	return t
}

// copyTo replaces the fields of terms that were sent. Change.Apply deals with the plan.
func (t TermsChange) copyTo(terms *Terms) {
	terms.ExpiresAt = t.ExpiresAt.Or(terms.ExpiresAt)
	t.copySeatLimitTo(terms)
	terms.Entitlements = t.Entitlements.Or(terms.Entitlements)
	terms.Reference = t.Reference.Or(terms.Reference)
	terms.Metadata = t.Metadata.Or(terms.Metadata)
	terms.Email = t.Email.Or(terms.Email)
	terms.Grace = t.Grace.Or(terms.Grace)
	terms.UpdatesUntil = t.UpdatesUntil.Or(terms.UpdatesUntil)
	terms.Meters = t.Meters.Or(terms.Meters)
}

// ownFields is what a vendor has set on a license, under the API's names. The license's
// version, the list of changed fields and the audit trail are all made from it.
type ownFields struct {
	Key            string         `json:"key"`
	Name           string         `json:"name"`
	Domains        []string       `json:"domains"`
	Suspended      bool           `json:"suspended,omitzero"`
	Unpaid         bool           `json:"unpaid,omitzero"`
	Plan           string         `json:"plan,omitzero"`
	Email          string         `json:"email,omitzero"`
	Reference      string         `json:"reference,omitzero"`
	ExpiresAt      *time.Time     `json:"expires_at,omitzero"`
	Grace          Period         `json:"grace,omitzero"`
	UpdatesUntil   *time.Time     `json:"updates_until,omitzero"`
	MaxActivations *int           `json:"max_activations,omitzero"`
	Entitlements   Entitlements   `json:"entitlements,omitempty"`
	Meters         Meters         `json:"meters,omitempty"`
	Metadata       jsontext.Value `json:"metadata,omitempty"`

	UnlimitedActivations bool `json:"unlimited_activations,omitzero"`
}

func (l License) ownFields() ownFields {
	t := l.TermsOrTags()
	return ownFields{
		Key:            l.Key,
		Name:           l.Name,
		Domains:        l.Domains,
		Suspended:      t.Status == Suspended,
		Unpaid:         t.Status == Suspended && t.Unpaid,
		Plan:           t.Follows().ID,
		Email:          t.Email,
		Reference:      t.Reference,
		ExpiresAt:      t.ExpiresAt,
		Grace:          t.Grace,
		UpdatesUntil:   t.UpdatesUntil,
		MaxActivations: t.MaxActivations,
		Entitlements:   t.Entitlements,
		Meters:         t.Meters,
		Metadata:       t.Metadata,

		UnlimitedActivations: t.UnlimitedActivations,
	}
}
