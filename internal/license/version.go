package license

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Version changes with the license's own fields, and not with its plan, its seats or the clock.
func (l License) Version() string { return version(l.ownFields()) }

// Changes names the own fields in which l differs from old.
func (l License) Changes(old License) []string { return differences(old.ownFields(), l.ownFields()) }

// encode cannot fail: it is only given what was decoded from JSON or checked.
func encode[T any](v T) []byte {
	encoded, _ := json.Marshal(v, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	return encoded
}

func version[T any](v T) string {
	sum := sha256.Sum256(encode(v))
	return hex.EncodeToString(sum[:12])
}

// differences returns the JSON names of the fields that differ, sorted.
func differences[T any](a, b T) (names []string) {
	var before, after map[string]jsontext.Value
	_ = json.Unmarshal(encode(a), &before)
	_ = json.Unmarshal(encode(b), &after)
	for _, name := range slices.Sorted(maps.Keys(overlay(before, after))) {
		if !bytes.Equal(before[name], after[name]) {
			names = append(names, name)
		}
	}
	return names
}

// overlay returns the entries of both maps, with those of over on top. The result may be one of them.
func overlay[M ~map[string]V, V any](under, over M) M {
	switch {
	case len(over) == 0:
		return under
	case len(under) == 0:
		return over
	}
	both := maps.Clone(under)
	maps.Copy(both, over)
	return both
}
