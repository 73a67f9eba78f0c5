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
	minKey, maxKey  = 8, 255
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
}

// Entitlements are a license's features and quotas: booleans, numbers and strings.
type Entitlements map[string]jsontext.Value

// grants reports whether the entitlement is present and not false.
func (e Entitlements) grants(name string) bool {
	value, ok := e[name]
	return ok && value.Kind() != 'f'
}

// TermsChange is the part of a write that only an Authority takes. The JSON
// names go into stored fingerprints.
type TermsChange struct {
	ExpiresAt      field.Optional[*time.Time]     `json:"expires_at,omitzero"`
	MaxActivations field.Optional[*int]           `json:"max_activations,omitzero"`
	Entitlements   field.Optional[Entitlements]   `json:"entitlements,omitzero"`
	Reference      field.Optional[string]         `json:"reference,omitzero"`
	Metadata       field.Optional[jsontext.Value] `json:"metadata,omitzero"`

	// These import a license from elsewhere, so only a create takes them.
	Key       field.Optional[string]    `json:"key,omitzero"`
	CreatedAt field.Optional[time.Time] `json:"created_at,omitzero"`
	Suspended field.Optional[bool]      `json:"suspended,omitzero"`
}

// fields returns the names of the fields that were sent.
func (t TermsChange) fields() []string {
	return slices.Concat(ifSent(t.ExpiresAt, "expires_at"), ifSent(t.MaxActivations, "max_activations"),
		ifSent(t.Entitlements, "entitlements"), ifSent(t.Reference, "reference"), ifSent(t.Metadata, "metadata"), t.imports())
}

// imports returns the names of the import fields that were sent.
func (t TermsChange) imports() []string {
	return slices.Concat(ifSent(t.Key, "key"), ifSent(t.CreatedAt, "created_at"), ifSent(t.Suspended, "suspended"))
}

// IsZero reports whether no field was sent.
func (t TermsChange) IsZero() bool { return len(t.fields()) == 0 }

// check returns t normalised. A null empties its field.
func (t TermsChange) check(faults fault.Fields) TermsChange {
	if n := t.MaxActivations.Value; n != nil && (*n < 1 || *n > math.MaxInt32) {
		faults.Add("max_activations", "must be from 1 to 2147483647, or null if no activation is needed")
	}
	if t.Entitlements.Set {
		t.Entitlements.Value = checkEntitlements(t.Entitlements.Value, faults)
	}
	t.Reference.Value = optional(field.Name, "reference", t.Reference.Value, faults)
	if t.Metadata.Set {
		t.Metadata.Value = checkMetadata(t.Metadata.Value, faults)
	}
	if t.Key.Value = field.Trim(t.Key.Value); t.Key.Set && (!couldBeKey(t.Key.Value) || IsID(t.Key.Value)) {
		faults.Add("key", "must be 8 to 255 visible ASCII characters, and not start with "+IDPrefix)
	}
	return t
}

func couldBeKey(s string) bool { return minKey <= len(s) && len(s) <= maxKey && field.Visible(s) }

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
	case len(value) == 0 || value.Kind() == 'n':
		return jsontext.Value("{}")
	case value.Kind() != '{' || value.Compact() != nil:
		faults.Add("metadata", "must be an object")
	case len(value) > maxMetadata:
		faults.Add("metadata", "must be at most 16 KiB")
	}
	return value
}
