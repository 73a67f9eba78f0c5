// Package slots provides a semaphore for each key, so that the callers of one key wait only for
// each other and do not hold up other keys.
package slots

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"
)

// Keyed gives every key the same number of slots. A key costs memory only while
// it has callers.
type Keyed struct {
	size, maxCallers int

	mu   sync.Mutex
	keys map[string]*queue
}

type queue struct {
	*semaphore.Weighted
	// callers counts those who hold a slot or are waiting for one.
	callers int
}

// New returns a Keyed with size slots for each key. Up to maxWaiting more callers may wait for a
// key's slots.
func New(size, maxWaiting int) *Keyed {
	return &Keyed{size: size, maxCallers: size + maxWaiting, keys: map[string]*queue{}}
}

// Take waits for one of the key's slots, first come first served. It fails if
// too many wait already, or if ctx ends first. A free slot is taken even if ctx has ended.
func (k *Keyed) Take(ctx context.Context, key string) (release func(), ok bool) {
	q, callers := k.addCallers(key, 1)
	if callers > k.maxCallers || (!q.TryAcquire(1) && q.Acquire(ctx, 1) != nil) {
		k.addCallers(key, -1)
		return nil, false
	}
	return func() {
		q.Release(1)
		k.addCallers(key, -1)
	}, true
}

// addCallers adds change to a key's number of callers, and returns the key's queue and the new
// number. It drops the queue when its last caller leaves.
func (k *Keyed) addCallers(key string, change int) (*queue, int) {
	k.mu.Lock()
	defer k.mu.Unlock()
	q, ok := k.keys[key]
	if !ok {
		q = &queue{Weighted: semaphore.NewWeighted(int64(k.size))}
		k.keys[key] = q
	}
	q.callers += change
	if q.callers == 0 {
		delete(k.keys, key)
	}
	return q, q.callers
}
