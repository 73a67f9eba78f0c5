package webhook

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// fill gives a backlog to each webhook, and returns how many deliveries the lanes take.
func fill(l *lanes, webhooks ...route) (taken int) {
	for i, room := range l.share(webhooks, workers-len(l.held)) {
		for range room {
			l.hold([]claim{{try{job: int64(len(l.held))}, webhooks[i]}})
		}
		taken += room
	}
	return taken
}

func TestHangingURLsLeaveRoomForAnotherConsumer(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ consumers, urls int }{{1, 200}, {1, 2000}, {10, 700}, {700, 700}} {
		l := newLanes()
		for i := range c.urls {
			fill(l, route{consumerID: fmt.Sprint(i % c.consumers), url: fmt.Sprint(i)})
		}
		healthy := route{consumerID: "other", url: "healthy"}
		assert.Equal(t, 1, fill(l, healthy), "%+v", c)
		l.observe(healthy.url, true, time.Second)
		assert.Equal(t, perEndpoint-1, fill(l, healthy), "%+v, once it has answered", c)
	}
}

func TestOnlyAQuickURLIsGivenDeliveriesAhead(t *testing.T) {
	t.Parallel()
	l, fast, slow := newLanes(), route{url: "fast"}, route{url: "slow"}
	for range maxAhead {
		l.observe(fast.url, true, 20*time.Millisecond)
		l.observe(slow.url, true, time.Second)
	}
	assert.Equal(t, []int{perEndpoint + maxAhead, perEndpoint}, l.share([]route{fast, slow}, workers))
	assert.Equal(t, []int{perEndpoint}, l.share([]route{fast}, workers), "it has to keep answering")
	l.share(nil, workers)
	assert.Empty(t, l.paces, "an idle URL costs no memory")
}
