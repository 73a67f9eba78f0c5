package batch_test

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"

	"keyward/internal/platform/batch"
)

// stuck is a batcher whose first trip lasts until release is called. A result is
// the key and its trip.
type stuck struct {
	*batch.Batcher[int, [2]int]
	release func()
	mu      sync.Mutex
	// sizes has the number of requests in each trip.
	sizes []int
}

func newStuck(t *testing.T) *stuck {
	back := make(chan struct{})
	s := &stuck{release: func() { close(back) }}
	s.Batcher = batch.New(func(_ context.Context, entries []batch.Entry[int]) (results [][2]int, _ error) {
		s.mu.Lock()
		s.sizes = append(s.sizes, 0)
		trip := len(s.sizes)
		for _, e := range entries {
			s.sizes[trip-1] += e.Count
			results = append(results, [2]int{e.Key, trip})
		}
		s.mu.Unlock()
		if trip == 1 {
			<-back
		}
		return results, nil
	})
	go func() { _, _, _ = s.Do(t.Context(), 0) }()
	synctest.Wait()
	return s
}

func TestRequestsShareTheNextTripUpToItsSize(t *testing.T) {
	t.Parallel()
	for keys, want := range map[int][]int{7: {1, 300}, 300: {1, 256, 44}} {
		synctest.Test(t, func(t *testing.T) {
			s := newStuck(t)
			var all sync.WaitGroup
			for i := range 300 {
				all.Go(func() {
					got, _, err := s.Do(t.Context(), i%keys)
					assert.NoError(t, err)
					assert.Equal(t, i%keys, got[0], "its own key's result")
					assert.Greater(t, got[1], 1, "from a later trip")
				})
			}
			synctest.Wait()
			s.release()
			all.Wait()
			assert.Equal(t, want, s.sizes)
		})
	}
}

func TestASlowTripHoldsUpNoLaterRequest(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		s := newStuck(t)
		defer s.release()
		got, _, err := s.Do(t.Context(), 5)
		assert.NoError(t, err)
		assert.Equal(t, [2]int{5, 2}, got)
	})
}
