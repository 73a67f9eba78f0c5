package webhook

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"
)

const (
	// maxWorkers bounds the deliveries that a replica holds, and so their memory and sockets.
	maxWorkers = 1000
	// perURL is how many deliveries one URL is sent at once.
	perURL = 4
	// A URL that answers within fastAnswer would be idle between two polls of the
	// queue. For such a URL, up to maxPrefetch more deliveries are claimed in advance.
	fastAnswer  = 250 * time.Millisecond
	maxPrefetch = 100
)

// urlStats is how a URL has been answering.
type urlStats struct {
	// answered is whether the URL's last delivery got an answer.
	answered bool
	// fastAnswers counts the fast answers since the last poll of the queue.
	fastAnswers int
}

// workerLimit is how many workers the URL may have, given how many are free. A URL
// that may be hanging gets more than one only while most workers are free.
func (s urlStats) workerLimit(free int) int {
	if !s.answered && free <= maxWorkers*3/4 {
		return 1
	}
	return perURL + min(2*s.fastAnswers, maxPrefetch)
}

// workers shares a replica's workers fairly among URLs and consumers. A delivery
// occupies a worker from its claim until its outcome is saved. A delivery that
// gets no worker stays in Postgres, where it costs nothing.
type workers struct {
	mu sync.Mutex
	// claims are the deliveries that occupy a worker, by lease id.
	claims map[uuid.UUID]claim
	// outcomes are those of the claims that have ended and are not saved yet.
	outcomes map[uuid.UUID]outcome
	stats    map[string]urlStats
}

func newWorkers() *workers {
	return &workers{
		claims:   map[uuid.UUID]claim{},
		outcomes: map[uuid.UUID]outcome{},
		stats:    map[string]urlStats{},
	}
}

// allocate returns how many deliveries to claim for each webhook. It hands out the
// free workers round-robin. A consumer gets no more once it has as many workers as
// are still free, so no consumer gets more than half.
func (w *workers) allocate(webhooks []target) []int {
	w.mu.Lock()
	defer w.mu.Unlock()
	byURL := map[string]int{}
	byConsumer := map[string]int{}
	for _, c := range w.claims {
		byURL[c.url]++
		byConsumer[c.consumerID]++
	}

	free := maxWorkers - len(w.claims)
	limits := make([]int, len(webhooks))
	for {
		freeBefore := free
		for i, t := range webhooks {
			if byURL[t.url] < w.stats[t.url].workerLimit(free) && byConsumer[t.consumerID] < free {
				limits[i]++
				byURL[t.url]++
				byConsumer[t.consumerID]++
				free--
			}
		}
		if free == freeBefore {
			break
		}
	}

	// Forget the idle URLs, and count the others' fast answers from zero again.
	for url, s := range w.stats {
		if byURL[url] == 0 {
			delete(w.stats, url)
		} else {
			w.stats[url] = urlStats{answered: s.answered}
		}
	}
	return limits
}

// observe notes whether a URL answered a delivery, and how soon.
func (w *workers) observe(url string, answered bool, took time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	s := w.stats[url]
	s.answered = answered
	if took < fastAnswer {
		s.fastAnswers++
	}
	w.stats[url] = s
}

// occupy gives a worker to a claim.
func (w *workers) occupy(c claim) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.claims[c.lease] = c
}

// finish keeps a claim's outcome until it is saved.
func (w *workers) finish(o outcome) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.outcomes[o.claim.lease] = o
}

// release frees the workers whose outcomes have been saved.
func (w *workers) release(saved []outcome) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, o := range saved {
		delete(w.claims, o.claim.lease)
		delete(w.outcomes, o.claim.lease)
	}
}

func (w *workers) heldClaims() []claim {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Collect(maps.Values(w.claims))
}

func (w *workers) unsavedOutcomes() []outcome {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Collect(maps.Values(w.outcomes))
}
