// Package slots is a semaphore for each key, so that one key's callers queue
// among themselves and leave room for the others.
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
	// callers hold a slot or wait for one.
	callers int
}

// New returns size slots for each key, for which up to maxWaiting callers may wait.
func New(size, maxWaiting int) *Keyed {
	return &Keyed{size: size, maxCallers: size + maxWaiting, keys: map[string]*queue{}}
}

// Take waits for one of the key's slots, first come first served. It fails if
// too many wait already, or if ctx ends first. A free slot is taken even if ctx has ended.
func (k *Keyed) Take(ctx context.Context, key string) (release func(), ok bool) {
	q, callers := k.count(key, 1)
	if callers > k.maxCallers || (!q.TryAcquire(1) && q.Acquire(ctx, 1) != nil) {
		k.count(key, -1)
		return nil, false
	}
	return func() {
		q.Release(1)
		k.count(key, -1)
	}, true
}

func (k *Keyed) count(key string, change int) (*queue, int) {
	k.mu.Lock()
	defer k.mu.Unlock()
	q, ok := k.keys[key]
	if !ok {
		q = &queue{Weighted: semaphore.NewWeighted(int64(k.size))}
		k.keys[key] = q
	}
	if q.callers += change; q.callers == 0 {
		delete(k.keys, key)
	}
	return q, q.callers
}
