package license

import (
	"context"
	"crypto/sha256"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"keyward/internal/fault"
)

// ErrConsumerChanged refuses a write whose consumer was deleted, or given another
// provider, after the request was admitted.
var ErrConsumerChanged = fault.New(fault.OperationPending, "the consumer was changed while the request ran; send it again")

// Request says who asks for a write, and how.
type Request struct {
	ConsumerID string
	// Key is the caller's idempotency key, or "". A Provider stores its Receipt
	// under it, atomically with the write's outcome.
	Key string
	// Fingerprint tells a retry from another write under the same Key.
	Fingerprint []byte
	// Async asks for a create to be queued. A Provider that is always quick ignores it.
	Async bool
}

// Receipt is the result of a write, and is empty for a delete. The JSON names
// are a stored format.
type Receipt struct {
	License    *License    `json:"license,omitempty"`
	Accepted   *Accepted   `json:"accepted,omitempty"`
	Activation *Activation `json:"activation,omitempty"`
	// Replayed is set if an earlier request with the same key did the write.
	Replayed bool `json:"-"`
}

// Accepted is a create that was queued.
type Accepted struct {
	OperationID string    `json:"operation_id"`
	Domain      string    `json:"domain"`
	At          time.Time `json:"at"`
}

// Keys makes a write with an idempotency key happen at most once.
type Keys interface {
	// Once returns the receipt stored under the request's key, or else calls write.
	Once(ctx context.Context, req Request, write func() (Receipt, error)) (Receipt, error)
}

// once runs a write under its key, if it has one. The fingerprint covers the
// normalised body, so a retry may spell it differently. It is stored: what goes
// into it must not change between releases.
func once[Body any](ctx context.Context, keys Keys, req Request, action, ref string, body Body,
	write func(Request) (Receipt, error),
) (Receipt, error) {
	if req.Key == "" {
		return write(req)
	}
	encoded, err := json.Marshal(body, json.Deterministic(true), jsontext.ReorderRawObjects(true))
	if err != nil {
		return Receipt{}, err
	}
	sum := sha256.Sum256(append([]byte(action+"\x00"+ref+"\x00"), encoded...))
	req.Fingerprint = sum[:]
	return keys.Once(ctx, req, func() (Receipt, error) { return write(req) })
}
