// Package batch lets concurrent requests share a round trip: while one batch is
// in flight, the next one fills. A request only joins a batch that has not left,
// so what it learns is never older than the request itself, and one that is
// alone waits for nobody. A slow batch is not waited for either.
package batch

import (
	"context"
	"runtime"
	"sync"
	"time"
)

const (
	// patience is how long a batch waits for the one ahead of it.
	patience = 25 * time.Millisecond
	// maxEntries bounds the keys in a batch.
	maxEntries = 256
)

// Entry is a key in a batch, and the number of requests for it.
type Entry[K comparable] struct {
	Key   K
	Count int
}

// Send returns one result for each entry. It must bound its own time.
type Send[K comparable, R any] func(context.Context, []Entry[K]) ([]R, error)

// Batcher gathers requests for its Send.
type Batcher[K comparable, R any] struct {
	send    Send[K, R]
	mu      sync.Mutex // guards the rest, and the entries of filling
	filling *batch[K, R]
	// last is closed when the latest batch is done.
	last chan struct{}
}

type batch[K comparable, R any] struct {
	entries []Entry[K]
	places  map[K]int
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
	previous, leader := b.last, b.filling == nil || len(b.filling.entries) == maxEntries
	if leader {
		b.filling = &batch[K, R]{places: map[K]int{}, done: make(chan struct{})}
		b.last = b.filling.done
	}
	mine := b.filling
	place, ok := mine.places[key]
	if !ok {
		place = len(mine.entries)
		mine.places[key], mine.entries = place, append(mine.entries, Entry[K]{Key: key})
	}
	ahead = mine.entries[place].Count
	mine.entries[place].Count++
	b.mu.Unlock()

	if leader {
		b.lead(ctx, mine, previous)
	}
	<-mine.done
	if mine.err != nil {
		return result, ahead, mine.err
	}
	return mine.results[place], ahead, nil
}

// lead waits for the batch in flight, then closes and sends the caller's. The
// others depend on it, so it goes on if its own client hangs up.
func (b *Batcher[K, R]) lead(ctx context.Context, mine *batch[K, R], previous <-chan struct{}) {
	defer close(mine.done)
	if previous != nil {
		select {
		case <-previous:
		case <-time.After(patience):
		}
	}
	runtime.Gosched() // requests that are ready to run join, at no cost when there are none
	b.mu.Lock()
	if b.filling == mine {
		b.filling = nil
	}
	b.mu.Unlock()
	mine.results, mine.err = b.send(context.WithoutCancel(ctx), mine.entries)
}
