// Package idempotency makes a write with an Idempotency-Key happen at most
// once, whatever it writes and whatever it answers.
package idempotency

import (
	"context"
	"crypto/sha256"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"keyward/internal/fault"
	"keyward/internal/field"
)

// Request says who asks for a write, and under which key.
type Request struct {
	ConsumerID string
	// Key is the caller's idempotency key, or "". A write stores its result under
	// it, atomically with its outcome.
	Key string
	// Fingerprint tells a retry from another write under the same Key. Once sets it.
	Fingerprint []byte
	// IfMatch is checked inside the write, so a replay succeeds even if the license has changed
	// since.
	IfMatch field.Precondition
	// MayQueue is set if the caller would rather have an update or a delete queued than failed.
	MayQueue bool
	// OnOperation is set by the holder of the key's lock, if there is one. See NoteOperation.
	OnOperation func(operationID string)
	// OnRepeat, unless it is nil, is told the operation of the earlier request that this one repeats.
	OnRepeat func(operationID string)
}

// NoteOperation tells the key's lock which operation carries the request out,
// so that a twin of the request can be given that operation's id.
func (r Request) NoteOperation(operationID string) {
	if r.OnOperation != nil {
		r.OnOperation(operationID)
	}
}

// ErrReused is the answer to a request whose key belongs to a different request.
var ErrReused = fault.New(fault.IdempotencyKeyReused, "this Idempotency-Key was used for a different request")

// ErrInUse is the answer to a twin: a request that repeats one that is still
// unresolved. The operation's id is "" if it has none yet.
func ErrInUse(operationID string) error {
	err := fault.New(fault.OperationPending, "a request with this Idempotency-Key is still being worked on; send it again")
	err.OperationID = operationID
	return err
}

// Write describes a write by the parts that its retries have in common. A hash of those parts is
// stored, so their encoding must stay the same in every release.
type Write[Body any] struct {
	Action, Ref string
	// Body is normalised, so that a retry may spell it differently.
	Body Body
}

// Outcome is the result of a write. The JSON of Result is a stored format.
type Outcome[Result any] struct {
	Result Result
	// Replayed is set if an earlier request with the same key did the write.
	Replayed bool
}

// Keys holds the keys that are in use.
type Keys interface {
	// Guard returns the result stored under the request's key. If there is none,
	// it calls write and returns nil.
	Guard(ctx context.Context, req Request, write func(Request) error) (stored []byte, err error)
}

// Once runs a write under the request's key, if it has one.
func Once[Body, Result any](ctx context.Context, keys Keys, req Request, w Write[Body],
	write func(Request) (Result, error),
) (out Outcome[Result], err error) {
	run := func(req Request) (err error) {
		out.Result, err = write(req)
		return err
	}
	if req.Key == "" {
		err = run(req)
		return out, err
	}
	req.Fingerprint, err = w.fingerprint()
	if err != nil {
		return out, err
	}
	stored, err := keys.Guard(ctx, req, run)
	if err == nil && stored != nil {
		out = Outcome[Result]{Replayed: true}
		err = json.Unmarshal(stored, &out.Result)
	}
	return out, err
}

func (w Write[Body]) fingerprint() ([]byte, error) {
	body, err := json.Marshal(w.Body, json.Deterministic(true), jsontext.ReorderRawObjects(true))
	sum := sha256.Sum256(append([]byte(w.Action+"\x00"+w.Ref+"\x00"), body...))
	return sum[:], err
}
