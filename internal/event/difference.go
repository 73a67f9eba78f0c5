package event

import (
	"bytes"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Values are fields under the API's names. A field that has no value is null.
type Values map[string]jsontext.Value

// MarshalJSON sorts the fields, so that an event reads the same each time.
func (v Values) MarshalJSON() ([]byte, error) {
	return json.Marshal(map[string]jsontext.Value(v), json.Deterministic(true))
}

// Difference is the old and the new value of each field that an update changed.
type Difference struct {
	// Before lacks a field whose old value Keyward never saw.
	Before Values `json:"before,omitempty"`
	After  Values `json:"after,omitempty"`
}

// Fields returns the names of the fields that changed, sorted.
func (d Difference) Fields() []string { return slices.Sorted(maps.Keys(d.After)) }

// Compare returns the fields in which two states of one thing differ. Each state
// must encode as a JSON object, and must hold no secret.
func Compare[State any](before, after State) Difference {
	old := valuesOf(before)
	current := valuesOf(after)
	all := maps.Clone(old)
	maps.Copy(all, current)
	d := Difference{Before: Values{}, After: Values{}}
	for name, either := range all {
		if !bytes.Equal(old[name], current[name]) {
			d.Before[name] = orEmpty(old[name], either)
			d.After[name] = orEmpty(current[name], either)
		}
	}
	return d
}

// valuesOf returns a state's JSON fields. Encoding cannot fail, because a state holds
// only values that were validated or stored before.
func valuesOf[State any](state State) Values {
	values := Values{}
	encoded, _ := json.Marshal(state, json.Deterministic(true))
	_ = json.Unmarshal(encoded, &values)
	return values
}

// orEmpty returns the value, or a default for a field that the state left out. The
// default is false if the other state has true, and null otherwise.
func orEmpty(value, other jsontext.Value) jsontext.Value {
	switch {
	case value != nil:
		return value
	case other.Kind() == 't':
		return jsontext.Value("false")
	}
	return jsontext.Value("null")
}
