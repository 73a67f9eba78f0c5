package fault

import (
	"maps"
	"slices"
	"strings"
)

// Fields maps the fields of a request to their error messages, so that one response can report
// every invalid field.
type Fields map[string][]string

// Invalid returns the ValidationFailed error for a single field.
func Invalid(field, message string) error {
	return Fields{field: {message}}.Err()
}

// Add records an error message for a field.
func (f Fields) Add(field, message string) { f[field] = append(f[field], message) }

// AddIf calls Add if condition is true.
func (f Fields) AddIf(condition bool, field, message string) {
	if condition {
		f.Add(field, message)
	}
}

// Check records err's message for a field, unless err is nil.
func (f Fields) Check(field string, err error) {
	if err != nil {
		f.Add(field, err.Error())
	}
}

// Err returns a ValidationFailed error with the recorded messages, or nil if there are none.
func (f Fields) Err() error { return f.As(ValidationFailed) }

// As is like Err, but gives the error another code.
func (f Fields) As(code Code) error {
	if len(f) == 0 {
		return nil
	}
	var parts []string
	for _, field := range slices.Sorted(maps.Keys(f)) {
		parts = append(parts, field+": "+strings.Join(f[field], ", "))
	}
	return &Error{Code: code, Detail: strings.Join(parts, "; "), Fields: f}
}
