package license

import (
	"cmp"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// Status is a license's standing at the moment that it was read.
type Status string

// The statuses. A license that is both suspended and past its expiry is Suspended.
const (
	Active    Status = "active"
	Suspended Status = "suspended"
	Expired   Status = "expired"
)

// Terms are what an Authority keeps besides a license's name and domains. The
// JSON names are a stored format.
type Terms struct {
	Status Status `json:"status"`
	// ExpiresAt is nil for never.
	ExpiresAt *time.Time `json:"expires_at"`
	// MaxActivations is nil if no activation is needed.
	MaxActivations *int         `json:"max_activations"`
	Entitlements   Entitlements `json:"entitlements"`
	Reference      string       `json:"reference"`
	// Metadata is the vendor's own object, which licensees never see.
	Metadata jsontext.Value `json:"metadata"`
	Email    string         `json:"email,omitzero"`

	// Plan is nil if the license has none, and otherwise as it was when the license was read.
	Plan *Plan `json:"plan,omitzero"`
	// Grace is how long past ExpiresAt the license stays Active, and InGrace is set for that time.
	Grace   Period `json:"grace,omitzero"`
	InGrace bool   `json:"in_grace,omitzero"`
	// UpdatesUntil is the date of the last release that is covered, or nil for all.
	UpdatesUntil *time.Time `json:"updates_until,omitzero"`
	Meters       Meters     `json:"meters,omitempty"`
	// Unstarted is set while dates wait for the first activation.
	Unstarted *Unstarted `json:"unstarted,omitzero"`
	// TrialOf is the seat that started the license as a trial, until it leaves trial plans.
	TrialOf string `json:"trial_of,omitzero"`
}

// Unstarted is the periods that a first activation starts. The JSON names are a stored format.
type Unstarted struct {
	Duration Period `json:"duration,omitzero"`
	Updates  Period `json:"updates,omitzero"`
}

// Follows returns the license's plan, or else one that sets nothing.
func (t *Terms) Follows() *Plan { return cmp.Or(t.Plan, &noPlan) }

// GraceUntil returns the end of grace, or nil if the license has no expiry or no grace.
func (t *Terms) GraceUntil() *time.Time {
	if t.ExpiresAt == nil {
		return nil
	}
	return t.Grace.from(*t.ExpiresAt)
}

// Effective is what holds for a license: its own values over its plan's.
type Effective struct {
	Entitlements   Entitlements
	MaxActivations *int
	Meters         Meters
}

// Effective returns maps that must not be changed.
func (t *Terms) Effective() Effective {
	plan := t.Follows()
	e := Effective{Entitlements: overlay(plan.Entitlements, t.Entitlements), MaxActivations: t.SeatLimit(), Meters: plan.Meters}
	if len(t.Meters) > 0 {
		topUps := Meters{}
		for name, m := range t.Meters {
			topUps[name] = Meter{Limit: m.Limit, Resets: cmp.Or(m.Resets, plan.Meters[name].Resets, Never)}
		}
		e.Meters = overlay(plan.Meters, topUps)
	}
	return e
}

// SeatLimit returns nil if no activation is needed.
func (t *Terms) SeatLimit() *int {
	if t.boundToTrial() {
		return new(1)
	}
	return cmp.Or(t.MaxActivations, t.Follows().MaxActivations)
}

// boundToTrial reports whether only the seat in TrialOf may be taken. A limit of the license's own lifts that.
func (t *Terms) boundToTrial() bool { return t.TrialOf != "" && t.MaxActivations == nil }

// Entitlements are a license's features and quotas: booleans, numbers and strings.
type Entitlements map[string]jsontext.Value

// lacks reports whether an entitlement is missing or false.
func (t *Terms) lacks(name string) bool {
	value, ok := t.Entitlements[name]
	if !ok {
		value, ok = t.Follows().Entitlements[name]
	}
	return !ok || value.Kind() == 'f'
}
