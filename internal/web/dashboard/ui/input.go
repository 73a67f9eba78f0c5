package ui

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/field/cursor"
	"keyward/internal/idempotency"
)

// Posted returns a field of the posted form, trimmed. Several values are joined by spaces.
func (v *Visit) Posted(name string) string { return normalize(strings.Join(v.PostForm[name], " ")) }

// Changed reports whether the user edited a field.
func (v *Visit) Changed(name string) bool {
	if was := v.PostForm.Get("was." + name); was != "" {
		return was != Digest(v.Posted(name))
	}
	return v.PostForm.Has(name)
}

// EditConflicts reports whether the user edited a field that someone else has meanwhile set to a different
// value.
func (v *Visit) EditConflicts(name, stored string) bool {
	return v.PostForm.Has("was."+name) && v.Changed(name) && !slices.Contains([]string{v.Posted("was." + name), Digest(v.Posted(name))}, Digest(stored))
}

// Unchanged reports whether the user edited no field of the form.
func (v *Visit) Unchanged() bool {
	for key := range v.PostForm {
		name := strings.TrimPrefix(strings.TrimPrefix(key, "was."), keptPrefix)
		if v.Changed(name) && !slices.Contains([]string{"once", "revision", "confirmed"}, key) {
			return false
		}
	}
	return true
}

// hasEdits reports whether the user edited one of the form's controls. Hidden values do not count.
func (v *Visit) hasEdits() bool {
	for key := range v.PostForm {
		if name, ok := strings.CutPrefix(key, "was."); ok && v.Changed(name) {
			return true
		}
	}
	return false
}

// IfChanged parses a field that the user edited, and adds any error to faults. For an unedited field, the
// result is unset.
func IfChanged[T any](v *Visit, name string, faults fault.Fields, parse func(string) (T, error)) field.Optional[T] {
	if !v.Changed(name) {
		return field.Optional[T]{}
	}
	value, err := parse(v.Posted(name))
	faults.Check(name, err)
	return field.Some(value)
}

// Precondition returns the version that the user saw when the form was shown.
func (v *Visit) Precondition() field.Precondition { return field.Precondition{v.Posted("revision")} }

// WriteRequest returns the request for a write to the consumer's licenses.
func (v *Visit) WriteRequest() idempotency.Request {
	return idempotency.Request{ConsumerID: v.Consumer.ID}
}

// EditRequest is like WriteRequest, but the write fails unless the user saw the current version.
func (v *Visit) EditRequest() idempotency.Request {
	return idempotency.Request{ConsumerID: v.Consumer.ID, IfMatch: v.Precondition()}
}

// ParseText accepts any text.
func ParseText[T ~string](typed string) (T, error) { return T(typed), nil }

// ParseCheck reports whether a checkbox was ticked.
func ParseCheck(typed string) (bool, error) { return typed != "", nil }

// ParseList splits text at commas, semicolons and whitespace.
func ParseList(typed string) ([]string, error) {
	entries := strings.Fields(strings.NewReplacer(",", " ", ";", " ").Replace(typed))
	if typed != "" && len(entries) == 0 {
		return nil, errors.New("has separators, but no entry")
	}
	return entries, nil
}

var errNotWhole = errors.New("must be a whole number")

// ParseNumber reads a whole number.
func ParseNumber(typed string) (int, error) {
	n, err := strconv.Atoi(typed)
	if err != nil {
		return 0, errNotWhole
	}
	return n, nil
}

// OrNone wraps a parser so that an empty field gives nil.
func OrNone[T any](parse func(string) (T, error)) func(string) (*T, error) {
	return func(typed string) (*T, error) {
		if typed == "" {
			return nil, nil
		}
		value, err := parse(typed)
		return &value, err
	}
}

// Filter returns a parameter of the URL's query, trimmed.
func (v *Visit) Filter(name string) string { return field.Trim(asText(v.URL.Query().Get(name))) }

// Number reads a whole number from the URL's query. A missing parameter is 0.
func (v *Visit) Number(name string) (int, error) {
	n, err := ParseNumber(v.Filter(name))
	if err != nil && v.Filter(name) != "" {
		return 0, fault.Invalid(name, err.Error())
	}
	return n, nil
}

// Cursor reads the position in a list from the URL's query.
func (v *Visit) Cursor() (cursor.Cursor, error) { return cursor.Parse(v.Filter("cursor")) }
