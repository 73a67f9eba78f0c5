package wire

import (
	"errors"
	"math"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"keyward/internal/field"
	"keyward/internal/license"
)

// wholeNumbers takes 2.0 and 1e3 for integers, as JSON Schema does. Tools that
// keep every number as a float write them so.
func wholeNumbers(dec *jsontext.Decoder, n *int) error {
	const exact = 1 << 53 // Above this, a float64 cannot hold every integer.
	var f float64
	if err := json.UnmarshalDecode(dec, &f); err != nil || f != math.Trunc(f) {
		return errors.New("not a whole number")
	}
	// Clamp the number rather than fail. Every field's own limit is far lower, and its check gives a better message.
	*n = int(max(-exact, min(f, exact)))
	return nil
}

// emptyList takes [] for a map: PHP cannot tell the two apart when they are empty.
func emptyList[Map any](dec *jsontext.Decoder, _ *Map) error {
	if dec.PeekKind() != '[' {
		return errors.ErrUnsupported // This tells the decoder to read the value in its usual way.
	}
	var list []jsontext.Value
	if err := json.UnmarshalDecode(dec, &list); err != nil || len(list) > 0 {
		return errors.New("not an object")
	}
	return nil
}

// anyTimeFormat reads a time.Time in every format that field.Time takes.
func anyTimeFormat(dec *jsontext.Decoder, t *time.Time) error {
	var typed Time
	if err := json.UnmarshalDecode(dec, &typed); err != nil {
		return err
	}
	*t = typed.At
	return nil
}

// forgiving reads values as other languages write them.
var forgiving = json.WithUnmarshalers(json.JoinUnmarshalers(
	json.UnmarshalFromFunc(wholeNumbers),
	json.UnmarshalFromFunc(anyTimeFormat),
	json.UnmarshalFromFunc(emptyList[license.Entitlements]),
	json.UnmarshalFromFunc(emptyList[license.Meters]),
	json.UnmarshalFromFunc(emptyList[map[string]string]),
))

// Sent reads a field whose null means the same as leaving it out.
func Sent[T any](v *T) field.Optional[T] {
	if v == nil {
		return field.Optional[T]{}
	}
	return field.Some(*v)
}

// OrNull makes JSON's null of a zero value.
func OrNull[T comparable](v T) *T {
	var zero T
	if v == zero {
		return nil
	}
	return &v
}

// Time is a time in a request.
type Time struct{ At time.Time }

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *Time) UnmarshalText(text []byte) (err error) {
	t.At, err = field.Time(string(text))
	return err
}

// MarshalText implements encoding.TextMarshaler.
func (t Time) MarshalText() ([]byte, error) { return t.At.MarshalText() }

// Pointer returns nil for a null.
func (t *Time) Pointer() *time.Time {
	if t == nil {
		return nil
	}
	return &t.At
}
