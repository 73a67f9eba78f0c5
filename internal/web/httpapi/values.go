package httpapi

import (
	"errors"
	"math"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"keyward/internal/field"
)

// wholeNumbers takes 2.0 and 1e3 for integers, as JSON Schema does. Tools that
// keep every number as a float write them so.
var wholeNumbers = json.WithUnmarshalers(json.UnmarshalFromFunc(func(dec *jsontext.Decoder, n *int) error {
	const exact = 1 << 53 // past it, a float64 skips integers
	var f float64
	if err := json.UnmarshalDecode(dec, &f); err != nil || f != math.Trunc(f) {
		return errors.New("not a whole number")
	}
	// Every field's own limit is far lower, and gives the message.
	*n = int(max(-exact, min(f, exact)))
	return nil
}))

// sent reads a field whose null means the same as leaving it out.
func sent[T any](v *T) field.Optional[T] {
	if v == nil {
		return field.Optional[T]{}
	}
	return field.Some(*v)
}

// timestamp is a time in a request: in UTC, as precise as Postgres keeps it,
// and within the years that an answer can spell.
type timestamp struct{ at time.Time }

func (t *timestamp) UnmarshalText(text []byte) error {
	// RFC 3339 allows lower case, and a space for the T.
	at, err := time.Parse(time.RFC3339, strings.Replace(strings.ToUpper(field.Trim(string(text))), " ", "T", 1))
	if t.at = at.UTC().Truncate(time.Microsecond); err == nil && (t.at.Year() < 1 || t.at.Year() > 9999) {
		return errors.New("out of range")
	}
	return err
}

func (t *timestamp) time() *time.Time {
	if t == nil {
		return nil
	}
	return &t.at
}

func optionalTime(t field.Optional[*timestamp]) field.Optional[*time.Time] {
	return field.Optional[*time.Time]{Value: t.Value.time(), Set: t.Set}
}
