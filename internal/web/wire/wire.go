// Package wire is the JSON that the API and the commands share.
package wire

import (
	"github.com/go-json-experiment/json"
)

// Envelope is the form of every success.
type Envelope[Data, Meta any] struct {
	Data Data  `json:"data"`
	Meta *Meta `json:"meta,omitzero"`
}

// Bare returns an envelope without meta.
func Bare[Data any](data Data) Envelope[Data, struct{}] { return Envelope[Data, struct{}]{Data: data} }

// Encode is deterministic, so that a replay has the bytes of the first answer.
func Encode[T any](v T) ([]byte, error) {
	body, err := json.Marshal(&v, json.Deterministic(true))
	return append(body, '\n'), err
}
