package dashboard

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

func (v *visit) posted(name string) string { return tidy(strings.Join(v.PostForm[name], " ")) }

// changed reports whether the person changed a field from what the form showed.
func (v *visit) changed(name string) bool {
	if was := v.PostForm.Get("was." + name); was != "" {
		return was != digest(v.posted(name))
	}
	return v.PostForm.Has(name)
}

// overtaken reports whether someone else has changed a field that the person changed too, and to something else.
func (v *visit) overtaken(name, stored string) bool {
	return v.PostForm.Has("was."+name) && v.changed(name) && !slices.Contains([]string{v.posted("was." + name), digest(v.posted(name))}, digest(stored))
}

// untouched reports whether the person changed no field of the form.
func (v *visit) untouched() bool {
	for key := range v.PostForm {
		if v.changed(strings.TrimPrefix(key, "was.")) && !slices.Contains([]string{"once", "revision", "confirmed"}, key) {
			return false
		}
	}
	return true
}

// ifChanged reads a field, unless it is as the form showed it.
func ifChanged[T any](v *visit, name string, faults fault.Fields, parse func(string) (T, error)) field.Optional[T] {
	if !v.changed(name) {
		return field.Optional[T]{}
	}
	value, err := parse(v.posted(name))
	faults.Check(name, err)
	return field.Some(value)
}

// version is the precondition of a form that changes something.
func (v *visit) version() field.Precondition { return field.Precondition{v.posted("revision")} }

// write starts a write to the consumer's licenses.
func (v *visit) write() idempotency.Request { return idempotency.Request{ConsumerID: v.consumer.ID} }

// edit is write, for a form that must have seen the current version.
func (v *visit) edit() idempotency.Request {
	return idempotency.Request{ConsumerID: v.consumer.ID, IfMatch: v.version()}
}

func parseText[T ~string](typed string) (T, error) { return T(typed), nil }

func parseCheck(typed string) (bool, error) { return typed != "", nil }

// parseList takes items on lines, or between commas or spaces.
func parseList(typed string) ([]string, error) {
	return strings.Fields(strings.NewReplacer(",", " ", ";", " ").Replace(typed)), nil
}

var errNotWhole = errors.New("must be a whole number")

func parseNumber(typed string) (int, error) {
	n, err := strconv.Atoi(typed)
	if err != nil {
		return 0, errNotWhole
	}
	return n, nil
}

// orNone makes an empty field nil.
func orNone[T any](parse func(string) (T, error)) func(string) (*T, error) {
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

func parseMoment(typed string) (time.Time, error) {
	at, err := time.Parse(momentLayout, typed)
	if err != nil {
		return at, errors.New("must be a date and a time, such as 2030-01-31T12:00")
	}
	return at, nil
}

// filter reads a field of the address.
func (v *visit) filter(name string) string { return field.Trim(asText(v.URL.Query().Get(name))) }

// number reads a whole number from the address, or 0 if there is none.
func (v *visit) number(name string) (int, error) {
	n, err := parseNumber(v.filter(name))
	if err != nil && v.filter(name) != "" {
		return 0, fault.Invalid(name, err.Error())
	}
	return n, nil
}

func (v *visit) after() (cursor.Cursor, error) { return cursor.Parse(v.filter("cursor")) }
