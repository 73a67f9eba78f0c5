package license

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"keyward/internal/fault"
	"keyward/internal/field"
)

const (
	// MaxMetadata is the largest size of a license's metadata, in bytes.
	MaxMetadata = 16 << 10
	// MaxEntitlements is the most entitlements that a plan, or a license by itself, may have.
	MaxEntitlements = 200
)

// fields returns the JSON names of the fields that were sent.
func (t TermsChange) fields() []string {
	var names []string
	for declared, value := range reflect.ValueOf(t).Fields() {
		if value.FieldByName("Set").Bool() {
			names = append(names, jsonName(declared))
		}
	}
	return names
}

// termsFields returns the JSON names of all fields of a TermsChange.
func termsFields() []string {
	var names []string
	for declared := range reflect.TypeFor[TermsChange]().Fields() {
		names = append(names, jsonName(declared))
	}
	return names
}

func jsonName(declared reflect.StructField) string {
	name, _, _ := strings.Cut(declared.Tag.Get("json"), ",")
	return name
}

// createOnlyFields returns the names of the fields that were sent and that an update does not take.
func (t TermsChange) createOnlyFields() []string {
	return slices.Concat(ifSent(t.Key, "key"), ifSent(t.CreatedAt, "created_at"), ifSent(t.Suspended, "suspended"))
}

// IsZero reports whether no field was sent.
func (t TermsChange) IsZero() bool { return len(t.fields()) == 0 }

func checkKey(typed string, faults fault.Fields) string {
	key := field.Unwrap(typed)
	faults.AddIf(!couldBeKey(key) || IsID(key), "key", "must be 6 to 2,048 visible ASCII characters, and not start with "+IDPrefix)
	return key
}

func checkSeatLimit(n *int, faults fault.Fields) {
	faults.AddIf(n != nil && (*n < 1 || *n > math.MaxInt32), "max_activations", "must be from 1 to 2147483647, or null if no activation is needed")
}

// copySeatLimitTo sets the license's own limit or lifts its plan's, and each replaces the other. On a plan,
// the largest number also means no limit, because exports of earlier releases say it that way.
func (t TermsChange) copySeatLimitTo(terms *Terms) {
	if t.MaxActivations.Set {
		terms.MaxActivations = t.MaxActivations.Value
		terms.UnlimitedActivations = false
	}
	terms.UnlimitedActivations = t.UnlimitedActivations.Or(terms.UnlimitedActivations)
	if own := terms.MaxActivations; own != nil && *own == math.MaxInt32 && terms.Plan != nil {
		terms.UnlimitedActivations = true
	}
	if terms.UnlimitedActivations {
		terms.MaxActivations = nil
	}
}

func checkEntitlements(typed Entitlements, faults fault.Fields) Entitlements {
	if len(typed) > MaxEntitlements {
		faults.Add("entitlements", fmt.Sprintf("must have at most %d entries", MaxEntitlements))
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

// checkStrings refuses a NUL, and an empty string, which would grant its entitlement. An import
// skips this check, because it must take whatever an export holds.
func (e Entitlements) checkStrings(faults fault.Fields) {
	for name, value := range e {
		text, err := jsontext.AppendUnquote(nil, value)
		faults.AddIf(err == nil && slices.Contains(text, 0), "entitlements", fmt.Sprintf("%q must not hold a NUL character", name))
		faults.AddIf(err == nil && field.Trim(string(text)) == "", "entitlements", fmt.Sprintf("%q must not be empty; send true or false", name))
	}
}

func checkMetadata(typed jsontext.Value, faults fault.Fields) jsontext.Value {
	value := typed.Clone()
	switch {
	case len(value) == 0 || value.Kind() == 'n' || (value.Compact() == nil && string(value) == "[]"): // PHP writes an empty map as [].
		return jsontext.Value("{}")
	case value.Kind() != '{' || value.Compact() != nil:
		faults.Add("metadata", "must be an object")
	case len(value) > MaxMetadata:
		faults.Add("metadata", "must be at most 16 KiB")
	}
	return value
}
