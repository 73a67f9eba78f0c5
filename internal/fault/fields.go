package fault

import (
	"maps"
	"slices"
	"strings"
)

// Fields holds what is wrong with each field of a request, so that one answer
// can name every fault.
type Fields map[string][]string

// Invalid returns the ValidationFailed error for a single field.
func Invalid(field, message string) error {
	return Fields{field: {message}}.Err()
}

// Add notes a fault in a field.
func (f Fields) Add(field, message string) { f[field] = append(f[field], message) }

// AddIf is Add, if the condition holds.
func (f Fields) AddIf(condition bool, field, message string) {
	if condition {
		f.Add(field, message)
	}
}

// Check notes err, if there is one, as a fault in a field.
func (f Fields) Check(field string, err error) {
	if err != nil {
		f.Add(field, err.Error())
	}
}

// Err returns a ValidationFailed error, or nil if nothing was noted.
func (f Fields) Err() error { return f.As(ValidationFailed) }

// As is Err under another code.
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
