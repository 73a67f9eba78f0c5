package webhook

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
)

// fill gives a webhook an endless backlog, and returns how many workers it gets.
func fill(w *workers, webhook target) int {
	limit := w.allocate([]target{webhook})[0]
	for range limit {
		w.occupy(claim{target: webhook, lease: uuid.New()})
	}
	return limit
}

func TestHangingURLsLeaveRoomForAnotherConsumer(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ consumers, urls int }{{1, 200}, {1, 2000}, {10, 700}, {700, 700}} {
		w := newWorkers()
		for i := range c.urls {
			fill(w, target{consumerID: fmt.Sprint(i % c.consumers), url: fmt.Sprint(i)})
		}
		healthy := target{consumerID: "other", url: "healthy"}
		assert.Equal(t, 1, fill(w, healthy), "%+v", c)
		w.observe(healthy.url, true, time.Second)
		assert.Equal(t, perURL-1, fill(w, healthy), "%+v, once it has answered", c)
	}
}

func TestOnlyAQuickURLIsGivenDeliveriesAhead(t *testing.T) {
	t.Parallel()
	w := newWorkers()
	fast := target{url: "fast"}
	slow := target{url: "slow"}
	for range maxPrefetch {
		w.observe(fast.url, true, 20*time.Millisecond)
		w.observe(slow.url, true, time.Second)
	}
	assert.Equal(t, []int{perURL + maxPrefetch, perURL}, w.allocate([]target{fast, slow}))
	assert.Equal(t, []int{perURL}, w.allocate([]target{fast}), "it has to keep answering")
	w.allocate(nil)
	assert.Empty(t, w.stats, "an idle URL costs no memory")
}
