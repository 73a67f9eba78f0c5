package license

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"
)

// Unstarted is the periods that a first activation starts. The JSON names are a stored format.
type Unstarted struct {
	Duration Period `json:"duration,omitzero"`
	Updates  Period `json:"updates,omitzero"`
}

// Waiting returns the periods that wait for a first activation, which may be none.
func (t *Terms) Waiting() Unstarted {
	if t.Unstarted == nil {
		return Unstarted{}
	}
	return *t.Unstarted
}

func (t *Terms) wait(periods Unstarted) {
	t.Unstarted = nil
	if periods != (Unstarted{}) {
		t.Unstarted = &periods
	}
}

// Follows returns the license's plan. For a license without a plan, it returns a plan that sets nothing.
func (t *Terms) Follows() *Plan { return cmp.Or(t.Plan, &noPlan) }

// Effective is what holds for a license: its own values over its plan's.
type Effective struct {
	Entitlements   Entitlements
	MaxActivations *int
	Meters         Meters
}

// Effective lays the license's own values over its plan's. The maps in the result are shared, and must not
// be changed.
func (t *Terms) Effective() Effective {
	plan := t.Follows()
	e := Effective{Entitlements: overlay(plan.Entitlements, t.Entitlements), MaxActivations: t.SeatLimit(), Meters: plan.Meters}
	if len(t.Meters) > 0 {
		own := Meters{}
		for name, m := range t.Meters {
			own[name] = Meter{Limit: m.Limit, Resets: cmp.Or(m.Resets, plan.Meters[name].Resets, Never)}
		}
		e.Meters = overlay(plan.Meters, own)
	}
	return e
}

// SeatLimit returns how many seats the license may have, or nil if no activation is needed.
func (t *Terms) SeatLimit() *int {
	if t.UnlimitedActivations {
		return nil
	}
	if t.boundToTrial() {
		return new(1)
	}
	return cmp.Or(t.MaxActivations, t.Follows().MaxActivations)
}

// IsOverLimit reports whether a number of seats is more than the license may have.
func (t *Terms) IsOverLimit(seats int) bool {
	limit := t.SeatLimit()
	return limit != nil && seats > *limit
}

// boundToTrial reports whether only the seat in TrialOf may be taken. Giving the license its own
// max_activations, or unlimited_activations, lifts that restriction.
func (t *Terms) boundToTrial() bool {
	return t.TrialOf != "" && t.MaxActivations == nil && !t.UnlimitedActivations
}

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
