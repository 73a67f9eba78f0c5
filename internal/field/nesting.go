package field

import (
	"bytes"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
)

// MaxNesting is how deep the objects and lists in a user's JSON may go. The value itself is the first level.
const MaxNesting = 32

// ErrNesting is the error for JSON that is nested deeper than MaxNesting.
var ErrNesting = fmt.Errorf("must not nest objects and lists more than %d deep", MaxNesting)

// TooDeep reports whether value is nested deeper than MaxNesting. If value is not valid JSON, only
// the part before the first error counts.
func TooDeep(value jsontext.Value) bool {
	dec := jsontext.NewDecoder(bytes.NewBuffer(value))
	for dec.StackDepth() <= MaxNesting {
		if _, err := dec.ReadToken(); err != nil {
			return false
		}
	}
	return true
}
