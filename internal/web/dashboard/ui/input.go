package ui

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/field/cursor"
	"keyward/internal/idempotency"
)

func (v *Visit) Posted(name string) string { return tidy(strings.Join(v.PostForm[name], " ")) }

// Changed reports whether the person changed a field from what the form showed.
func (v *Visit) Changed(name string) bool {
	if was := v.PostForm.Get("was." + name); was != "" {
		return was != Digest(v.Posted(name))
	}
	return v.PostForm.Has(name)
}

// EditConflicts reports whether someone else has changed a field that the person changed too, and to something else.
func (v *Visit) EditConflicts(name, stored string) bool {
	return v.PostForm.Has("was."+name) && v.Changed(name) && !slices.Contains([]string{v.Posted("was." + name), Digest(v.Posted(name))}, Digest(stored))
}

// Unchanged reports whether the person changed no field of the form.
func (v *Visit) Unchanged() bool {
	for key := range v.PostForm {
		if v.Changed(strings.TrimPrefix(key, "was.")) && !slices.Contains([]string{"once", "revision", "confirmed"}, key) {
			return false
		}
	}
	return true
}

// IfChanged reads a field, unless it is as the form showed it.
func IfChanged[T any](v *Visit, name string, faults fault.Fields, parse func(string) (T, error)) field.Optional[T] {
	if !v.Changed(name) {
		return field.Optional[T]{}
	}
	value, err := parse(v.Posted(name))
	faults.Check(name, err)
	return field.Some(value)
}

// Precondition is the precondition of a form that changes something.
func (v *Visit) Precondition() field.Precondition { return field.Precondition{v.Posted("revision")} }

// WriteRequest starts a write to the consumer's licenses.
func (v *Visit) WriteRequest() idempotency.Request {
	return idempotency.Request{ConsumerID: v.Consumer.ID}
}

// EditRequest is write, for a form that must have seen the current version.
func (v *Visit) EditRequest() idempotency.Request {
	return idempotency.Request{ConsumerID: v.Consumer.ID, IfMatch: v.Precondition()}
}

func ParseText[T ~string](typed string) (T, error) { return T(typed), nil }

func ParseCheck(typed string) (bool, error) { return typed != "", nil }

// ParseList takes items on lines, or between commas or spaces.
func ParseList(typed string) ([]string, error) {
	return strings.Fields(strings.NewReplacer(",", " ", ";", " ").Replace(typed)), nil
}

var errNotWhole = errors.New("must be a whole number")

func ParseNumber(typed string) (int, error) {
	n, err := strconv.Atoi(typed)
	if err != nil {
		return 0, errNotWhole
	}
	return n, nil
}

// OrNone makes an empty field nil.
func OrNone[T any](parse func(string) (T, error)) func(string) (*T, error) {
	return func(typed string) (*T, error) {
		if typed == "" {
			return nil, nil
		}
		value, err := parse(typed)
		return &value, err
	}
}

// momentLayout is that of an input of the type datetime-local.
const momentLayout = "2006-01-02T15:04"

func ParseMoment(typed string) (time.Time, error) {
	at, err := time.Parse(momentLayout, typed)
	if err != nil {
		return at, errors.New("must be a date and a time, such as 2030-01-31T12:00")
	}
	return at, nil
}

// Filter reads a field of the address.
func (v *Visit) Filter(name string) string { return field.Trim(asText(v.URL.Query().Get(name))) }

// Number reads a whole number from the address, or 0 if there is none.
func (v *Visit) Number(name string) (int, error) {
	n, err := ParseNumber(v.Filter(name))
	if err != nil && v.Filter(name) != "" {
		return 0, fault.Invalid(name, err.Error())
	}
	return n, nil
}

func (v *Visit) Cursor() (cursor.Cursor, error) { return cursor.Parse(v.Filter("cursor")) }
