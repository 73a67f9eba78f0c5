package license

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"keyward/internal/fault"
	"keyward/internal/field"
)

const (
	maxMetadata     = 16 << 10
	maxEntitlements = 200
)

// TermsChange is the part of a write that only an Authority takes, but for the
// Tags. The JSON names go into stored fingerprints.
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

	// These import a license from elsewhere, so only a create takes them.
	Key       field.Optional[string]    `json:"key,omitzero"`
	CreatedAt field.Optional[time.Time] `json:"created_at,omitzero"`
	Suspended field.Optional[bool]      `json:"suspended,omitzero"`
}

// fields returns the names of the fields that were sent.
func (t TermsChange) fields() []string {
	return slices.Concat(ifSent(t.ExpiresAt, "expires_at"), ifSent(t.MaxActivations, "max_activations"),
		ifSent(t.Entitlements, "entitlements"), ifSent(t.Reference, "reference"), ifSent(t.Metadata, "metadata"),
		ifSent(t.Plan, "plan"), ifSent(t.Email, "email"), ifSent(t.Grace, "grace"), ifSent(t.UpdatesUntil, "updates_until"),
		ifSent(t.Meters, "meters"), t.imports())
}

// imports returns the names of the import fields that were sent.
func (t TermsChange) imports() []string {
	return slices.Concat(ifSent(t.Key, "key"), ifSent(t.CreatedAt, "created_at"), ifSent(t.Suspended, "suspended"))
}

// IsZero reports whether no field was sent.
func (t TermsChange) IsZero() bool { return len(t.fields()) == 0 }

// check returns t normalised. A null empties its field.
func (t TermsChange) check(faults fault.Fields) TermsChange {
	checkSeatLimit(t.MaxActivations.Value, faults)
	t.Plan.Value = optional(field.Name, "plan", t.Plan.Value, faults)
	t.Email.Value = optional(field.Email, "email", t.Email.Value, faults)
	checkPeriod(&t.Grace.Value, "grace", 0, maxPeriod, faults)
	if t.Meters.Set {
		t.Meters.Value = checkMeters(t.Meters.Value, "", faults)
	}
	if t.Entitlements.Set {
		t.Entitlements.Value = checkEntitlements(t.Entitlements.Value, faults)
	}
	t.Reference.Value = optional(field.Name, "reference", t.Reference.Value, faults)
	if t.Metadata.Set {
		t.Metadata.Value = checkMetadata(t.Metadata.Value, faults)
	}
	if t.Key.Value = field.Unwrap(t.Key.Value); t.Key.Set && (!couldBeKey(t.Key.Value) || IsID(t.Key.Value)) {
		faults.Add("key", "must be 6 to 2,048 visible ASCII characters, and not start with "+IDPrefix)
	}
	return t
}

func checkSeatLimit(n *int, faults fault.Fields) {
	faults.AddIf(n != nil && (*n < 1 || *n > math.MaxInt32), "max_activations", "must be from 1 to 2147483647, or null if no activation is needed")
}

func checkEntitlements(typed Entitlements, faults fault.Fields) Entitlements {
	if len(typed) > maxEntitlements {
		faults.Add("entitlements", fmt.Sprintf("must have at most %d entries", maxEntitlements))
		return nil
	}
	checked := Entitlements{}
	for typedName, value := range typed {
		name, err := field.Name(typedName)
		_, twice := checked[name]
		switch kind := value.Kind(); {
		case err != nil:
			faults.Add("entitlements", "a name "+err.Error())
		case twice:
			faults.Add("entitlements", fmt.Sprintf("has %q twice", name))
		case kind != 't' && kind != 'f' && kind != '0' && kind != '"':
			faults.Add("entitlements", fmt.Sprintf("%q must be a boolean, a number or a string", name))
		}
		checked[name] = value
	}
	return checked
}

func checkMetadata(typed jsontext.Value, faults fault.Fields) jsontext.Value {
	value := typed.Clone()
	switch {
	case len(value) == 0 || value.Kind() == 'n' || (value.Compact() == nil && string(value) == "[]"): // PHP's empty map
		return jsontext.Value("{}")
	case value.Kind() != '{' || value.Compact() != nil:
		faults.Add("metadata", "must be an object")
	case len(value) > maxMetadata:
		faults.Add("metadata", "must be at most 16 KiB")
	}
	return value
}
