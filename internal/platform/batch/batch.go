// Package batch lets concurrent requests share one round trip to a server. While one batch is in
// flight, the next one collects requests.
//
// A request only joins a batch that has not been sent, so its result is never older than the
// request. A batch is sent at once if no other is in flight, and waits only briefly for a slow one.
package batch

import (
	"context"
	"runtime"
	"sync"
	"time"
)

const (
	// maxWait is the longest that a batch waits for the previous batch to finish.
	maxWait = 25 * time.Millisecond
	// maxEntries bounds the keys in a batch.
	maxEntries = 256
)

// Entry is a key in a batch, and the number of requests for it.
type Entry[K comparable] struct {
	Key   K
	Count int
}

// Column returns one value for each entry, such as the array that a statement unnests.
func Column[K comparable, V any](entries []Entry[K], value func(K) V) []V {
	values := make([]V, len(entries))
	for i, entry := range entries {
		values[i] = value(entry.Key)
	}
	return values
}

// Send makes the round trip for a batch, and returns one result for each entry. Its context is
// never canceled, so it must set its own timeout.
type Send[K comparable, R any] func(context.Context, []Entry[K]) ([]R, error)

// Batcher collects requests into batches, and passes each batch to a Send function.
type Batcher[K comparable, R any] struct {
	send    Send[K, R]
	mu      sync.Mutex // guards the rest, and the entries of filling
	filling *batch[K, R]
	// last is closed when the latest batch is done.
	last chan struct{}
	// lastSize is the entries of the latest batch that was sent. The next is likely to have as many.
	lastSize int
}

type batch[K comparable, R any] struct {
	entries []Entry[K]
	indexes map[K]int
	done    chan struct{}
	results []R
	err     error
}

// New returns a Batcher.
func New[K comparable, R any](send Send[K, R]) *Batcher[K, R] { return &Batcher[K, R]{send: send} }

// Do returns the key's result, and how many requests for the same key were
// ahead of this one in its batch.
func (b *Batcher[K, R]) Do(ctx context.Context, key K) (result R, ahead int, err error) {
	b.mu.Lock()
	previous := b.last
	// The request that starts a batch is its leader, and sends it.
	leader := b.filling == nil || len(b.filling.entries) == maxEntries
	if leader {
		b.filling = &batch[K, R]{entries: make([]Entry[K], 0, b.lastSize), indexes: make(map[K]int, b.lastSize), done: make(chan struct{})}
		b.last = b.filling.done
	}
	joined := b.filling
	index, ok := joined.indexes[key]
	if !ok {
		index = len(joined.entries)
		joined.indexes[key] = index
		joined.entries = append(joined.entries, Entry[K]{Key: key})
	}
	ahead = joined.entries[index].Count
	joined.entries[index].Count++
	b.mu.Unlock()

	if leader {
		b.lead(ctx, joined, previous)
	}
	<-joined.done
	if joined.err != nil {
		return result, ahead, joined.err
	}
	return joined.results[index], ahead, nil
}

// lead waits for the previous batch, closes the joined batch to new requests, and sends it. Other
// requests depend on the batch, so it is sent even if the leader's client hangs up.
func (b *Batcher[K, R]) lead(ctx context.Context, joined *batch[K, R], previous <-chan struct{}) {
	defer close(joined.done)
	if previous != nil {
		select {
		case <-previous:
		case <-time.After(maxWait):
		}
	}
	// Yield, so that requests that are ready to run can still join. This is cheap if there are none.
	runtime.Gosched()
	b.mu.Lock()
	if b.filling == joined {
		b.filling = nil
	}
	b.lastSize = len(joined.entries)
	b.mu.Unlock()
	joined.results, joined.err = b.send(context.WithoutCancel(ctx), joined.entries)
}
