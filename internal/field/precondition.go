package field

import (
	"slices"

	"keyward/internal/fault"
)

// Precondition lists the versions of a resource that a write may replace, as in an If-Match header.
// A nil Precondition allows any version.
type Precondition []string

// Check returns a PreconditionFailed error unless the resource's current version is allowed.
func (p Precondition) Check(current func() string) error {
	if p == nil || slices.Contains(p, current()) {
		return nil
	}
	return fault.New(fault.PreconditionFailed, "it has changed since you read it; reload it, and make the change again")
}
