package field

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Optional is a JSON field that records whether it was sent or left out. A null counts as sent,
// with T's zero value.
type Optional[T any] struct {
	Value T
	Set   bool
}

// Some returns a field that was sent.
func Some[T any](v T) Optional[T] { return Optional[T]{Value: v, Set: true} }

// Or returns the value if it was sent, and otherwise the fallback.
func (o Optional[T]) Or(fallback T) T {
	if o.Set {
		return o.Value
	}
	return fallback
}

// IsZero lets the omitzero option leave out a field that was not sent.
func (o Optional[T]) IsZero() bool { return !o.Set }

// MarshalJSONTo implements json.MarshalerTo.
func (o Optional[T]) MarshalJSONTo(enc *jsontext.Encoder) error {
	return json.MarshalEncode(enc, o.Value)
}

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (o *Optional[T]) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	o.Set = true
	return json.UnmarshalDecode(dec, &o.Value)
}
