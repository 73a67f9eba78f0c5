package field

import (
	"slices"

	"keyward/internal/fault"
)

// Precondition is the versions of a thing that a write may replace. A nil one allows any.
type Precondition []string

// Check refuses a write unless the thing's current version is allowed.
func (p Precondition) Check(current func() string) error {
	if p == nil || slices.Contains(p, current()) {
		return nil
	}
	return fault.New(fault.PreconditionFailed, "it has changed since you read it; reload it, and make the change again")
}
