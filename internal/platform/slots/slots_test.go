package slots_test

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/platform/slots"
)

func TestCallersQueueInOrderAndOnlyBehindTheirOwnKey(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		keyed := slots.New(1, 2)
		release, ok := keyed.Take(t.Context(), "busy")
		require.True(t, ok)
		served := make(chan int, 2)
		for i := range 2 {
			go func() {
				if release, ok := keyed.Take(t.Context(), "busy"); ok {
					served <- i
					release()
				}
			}()
			synctest.Wait()
		}
		assert.Empty(t, served)

		_, ok = keyed.Take(t.Context(), "busy")
		assert.False(t, ok, "the queue is full")
		_, ok = keyed.Take(t.Context(), "other")
		assert.True(t, ok)

		release()
		assert.Equal(t, []int{0, 1}, []int{<-served, <-served})
	})
}

func TestACallerThatHasGivenUpTakesAFreeSlotButNoPlaceInTheQueue(t *testing.T) {
	t.Parallel()
	keyed := slots.New(1, 1)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for range 3 {
		release, ok := keyed.Take(ended, "key")
		require.True(t, ok)
		_, ok = keyed.Take(ended, "key")
		assert.False(t, ok)
		release()
	}
}
