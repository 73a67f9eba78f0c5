package main

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"keyward/internal/testkit/rig"
)

const (
	// clientTimeout is longer than the timeout that `keyward budget` advises for the drill's settings.
	clientTimeout = 5 * time.Second
	retryPause    = 100 * time.Millisecond
	// overCap is the error code of a create over the cap. That answer is final, so it is recorded in place
	// of a license's id.
	overCap = "quota_exceeded"
)

// buyers are clients that retry as docs/at-most-once.md says to.
type buyers struct {
	replicas  []*rig.Replica
	consumers []rig.Consumer

	retries atomic.Int64
	// cutOff counts the creates whose replica was killed before it answered.
	cutOff atomic.Int64

	mu sync.Mutex
	// confirmed holds, by domain, the id of the license that its client was told of.
	confirmed map[string]string
}

// buy tries until it has a license, or ctx ends.
func (b *buyers) buy(ctx context.Context, o order) {
	for timeout := cmp.Or(o.hangUpAfter, clientTimeout); ; timeout = clientTimeout {
		id, pause := b.try(ctx, &o, timeout)
		if id != "" {
			b.mu.Lock()
			b.confirmed[o.Domain] = id
			b.mu.Unlock()
			return
		}
		if !sleep(ctx, max(pause, retryPause)) {
			return
		}
		b.retries.Add(1)
	}
}

// try sends the order once. It returns the license's id, or else how long the server asked it to wait.
func (b *buyers) try(ctx context.Context, o *order, timeout time.Duration) (id string, pause time.Duration) {
	attempt, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	answer, err := b.next(o).Create(attempt, o.Order)
	switch {
	case err != nil:
		if attempt.Err() == nil && !errors.Is(err, rig.ErrDown) {
			b.cutOff.Add(1)
		}
	case answer.Status == http.StatusCreated:
		if made, err := rig.Data[rig.License](answer); err == nil {
			return made.ID, 0
		}
	case answer.Status == http.StatusAccepted:
		if op, err := rig.Data[rig.Operation](answer); err == nil {
			return b.await(ctx, o, op), 0
		}
	default:
		return o.outcomeOf(answer.Problem()), answer.RetryAfter()
	}
	return "", 0
}

// await polls an operation until it ends, and returns its license's id, if any.
func (b *buyers) await(ctx context.Context, o *order, op rig.Operation) string {
	for op.Status == "pending" && sleep(ctx, 3*retryPause) {
		attempt, cancel := context.WithTimeout(ctx, clientTimeout)
		if current, err := b.next(o).Operation(attempt, op.ID); err == nil {
			op = current
		}
		cancel()
	}
	if op.Error != nil {
		return o.outcomeOf(*op.Error)
	}
	return op.LicenseID
}

// outcomeOf returns the final outcome that an error implies, or "" if the client must retry. A client
// without an idempotency key learns from domain_taken that an earlier try succeeded. A client with a
// key must get a replay, so it does not accept domain_taken.
func (o *order) outcomeOf(p rig.Problem) string {
	if p.Code == overCap {
		return overCap
	}
	if o.Key != "" || p.Code != "domain_taken" {
		return ""
	}
	return p.LicenseID
}

func (b *buyers) next(o *order) rig.Client {
	o.replica++
	return b.consumers[o.account].On(b.replicas[o.replica%len(b.replicas)])
}

func (b *buyers) answers() map[string]string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return maps.Clone(b.confirmed)
}
