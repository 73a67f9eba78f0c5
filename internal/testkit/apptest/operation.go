package apptest

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Operation is an operation as the API shows it.
type Operation struct {
	ID         string     `json:"id"`
	Kind       string     `json:"kind"`
	Status     string     `json:"status"`
	Domain     string     `json:"domain"`
	Key        string     `json:"idempotency_key"`
	LicenseID  string     `json:"license_id"`
	License    License    `json:"license"`
	Error      Problem    `json:"error"`
	FinishedAt *time.Time `json:"finished_at"`
	// Only an admin sees these.
	ConsumerID string `json:"consumer_id"`
	State      string `json:"state"`
}

// Path returns where its consumer finds the operation.
func (o Operation) Path() string { return "/api/operations/" + o.ID }

// Outcome waits until op is no longer pending, and stops t unless it then has the status.
func (c Client) Outcome(t testing.TB, op Operation, status string) Operation {
	t.Helper()
	for deadline := time.Now().Add(Patience); time.Now().Before(deadline); time.Sleep(pollEvery) {
		if op = Data[Operation](t, c.Get(op.Path())); op.Status != "pending" {
			break
		}
	}
	require.Equal(t, status, op.Status, "%+v", op)
	return op
}
