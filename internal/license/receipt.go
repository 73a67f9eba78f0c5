package license

import (
	"time"

	"keyward/internal/idempotency"
)

// Receipt is the result of a write to a license, and is empty for a delete. The
// JSON names are a stored format.
type Receipt struct {
	License  *License  `json:"license,omitempty"`
	Accepted *Accepted `json:"accepted,omitempty"`
}

// Outcome is a Receipt, and whether it was replayed.
type Outcome = idempotency.Outcome[Receipt]

// Accepted is a write that was queued.
type Accepted struct {
	OperationID string    `json:"operation_id"`
	Domain      string    `json:"domain"`
	Name        string    `json:"name,omitzero"`
	At          time.Time `json:"at"`
	// Kind and LicenseID are empty for a create.
	Kind      string `json:"kind,omitzero"`
	LicenseID string `json:"license_id,omitzero"`
}
