// Package memo is a bounded in-process cache. It wraps otter so that otter's generic code is
// compiled only once. Using otter directly adds seconds of compile time to every package that
// depends on it, even indirectly.
package memo

import (
	"iter"

	"github.com/maypok86/otter/v2"
)

// Cache holds values up to a total weight, and evicts those that are least likely to be used again.
// It is safe for concurrent use.
type Cache[V any] struct{ items store }

// New returns a cache whose weights add up to at most capacity.
func New[V any](capacity uint32) Cache[V] { return Cache[V]{items: newStore(capacity)} }

// Get returns the value under key.
func (c Cache[V]) Get(key string) (V, bool) {
	it, _ := c.items.GetIfPresent(key)
	v, ok := it.value.(V)
	return v, ok
}

// Set stores a value, which may be evicted at any time.
func (c Cache[V]) Set(key string, v V, weight int) { c.items.Set(key, item{v, weight}) }

// GetOrSet returns the value under key, first storing v if there is none.
func (c Cache[V]) GetOrSet(key string, v V, weight int) V {
	it, _ := c.items.SetIfAbsent(key, item{v, weight})
	return it.value.(V)
}

// Delete forgets the value under key.
func (c Cache[V]) Delete(key string) { c.items.Invalidate(key) }

// Values yields every value.
func (c Cache[V]) Values(yield func(V) bool) {
	for it := range c.items.Values() {
		if !yield(it.value.(V)) {
			return
		}
	}
}

type item struct {
	value  any
	weight int
}

type store interface {
	GetIfPresent(key string) (item, bool)
	Set(key string, it item) (item, bool)
	SetIfAbsent(key string, it item) (item, bool)
	Invalidate(key string) (item, bool)
	Values() iter.Seq[item]
}

// newStore is not inlined, which keeps otter's types out of its callers.
//
//go:noinline
func newStore(capacity uint32) store {
	return otter.Must(&otter.Options[string, item]{
		MaximumWeight: uint64(capacity),
		// otter would evict an item that weighs nearly the whole capacity at once, however often it
		// is used. So an item counts as at most three quarters of the capacity.
		Weigher: func(_ string, it item) uint32 { return uint32(min(it.weight, int(capacity)/4*3)) }, //nolint:gosec // bounded here
	})
}
