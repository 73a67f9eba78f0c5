package batch_test

import (
	"context"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"keyward/internal/platform/batch"
)

func TestARequestNeverJoinsABatchThatHasLeft(t *testing.T) {
	t.Parallel()
	var trips, counted int // Send never runs twice at once
	left, back := make(chan struct{}), make(chan struct{})
	b := batch.New(func(_ context.Context, entries []batch.Entry[int]) ([][2]int, error) {
		if trips++; trips == 1 {
			close(left)
			<-back
		}
		var results [][2]int
		for _, e := range entries {
			counted += e.Count
			results = append(results, [2]int{e.Key, trips})
		}
		return results, nil
	})

	var all sync.WaitGroup
	all.Go(func() { _, _, _ = b.Do(t.Context(), 0) })
	<-left
	for i := range 100 {
		all.Go(func() {
			got, _, err := b.Do(t.Context(), i%7)
			assert.NoError(t, err)
			assert.Equal(t, i%7, got[0], "its own key's result")
			assert.Greater(t, got[1], 1, "from a later trip")
		})
	}
	close(back)
	all.Wait()
	assert.Equal(t, 101, counted)
}
