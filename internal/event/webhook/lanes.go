package webhook

import (
	"maps"
	"sync"
	"time"
)

const (
	// workers bounds the deliveries that a replica holds, and so their memory and sockets.
	workers = 1000
	// perEndpoint is how many of them one URL is sent at once.
	perEndpoint = 4
	// A URL that answers within quick also gets up to maxAhead deliveries to wait their
	// turn, so that it is not idle between two looks at the queue.
	quick, maxAhead = 250 * time.Millisecond, 100
	// The queue is looked at this often while deliveries end, and while none do.
	busyPoll, idlePoll = 100 * time.Millisecond, 500 * time.Millisecond
)

// route is whose a webhook is, and where it leads.
type route struct{ webhookID, consumerID, url string }

// try names an attempt at a job. A job that was taken for stuck can have two at once.
type try struct {
	job     int64
	attempt int
}

type claim struct {
	try
	route
}

// pace is how a URL has been doing.
type pace struct {
	// answers is whether its last delivery got an answer.
	answers bool
	// quick counts its quick answers since the last look at the queue.
	quick int
}

// lanes shares a replica's workers out among URLs and consumers. A delivery that
// has no room is left in Postgres, where it costs nothing.
type lanes struct {
	mu       sync.Mutex
	held     map[try]route
	paces    map[string]pace
	nextLook time.Time
}

func newLanes() *lanes { return &lanes{held: map[try]route{}, paces: map[string]pace{}} }

// worthALook reports whether to look at the queue now.
func (l *lanes) worthALook() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Now().Before(l.nextLook) {
		return false
	}
	l.nextLook = time.Now().Add(idlePoll)
	return true
}

// share deals the free workers out, one to each webhook in turn, and returns how many
// each got. A consumer gets no more once it holds as many as are left for the others.
func (l *lanes) share(webhooks []route, free int) []int {
	l.mu.Lock()
	defer l.mu.Unlock()
	byURL, byConsumer := map[string]int{}, map[string]int{}
	for _, r := range l.held {
		byURL[r.url]++
		byConsumer[r.consumerID]++
	}
	room := make([]int, len(webhooks))
	for dealt := true; dealt; {
		dealt = false
		for i, w := range webhooks {
			if byURL[w.url] < l.paces[w.url].width(free) && byConsumer[w.consumerID] < free {
				room[i]++
				byURL[w.url]++
				byConsumer[w.consumerID]++
				free--
				dealt = true
			}
		}
	}
	maps.DeleteFunc(l.paces, func(url string, _ pace) bool { return byURL[url] == 0 })
	for url, p := range l.paces {
		l.paces[url] = pace{answers: p.answers}
	}
	return room
}

// width is how many workers a URL may hold. One that may be hanging gets a second
// only while there are plenty.
func (p pace) width(free int) int {
	if !p.answers && free <= workers*3/4 {
		return 1
	}
	return perEndpoint + min(2*p.quick, maxAhead)
}

// hold counts deliveries against their lanes until each is released.
func (l *lanes) hold(claims []claim) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, c := range claims {
		l.held[c.try] = c.route
	}
}

// holding returns the jobs that are held, and which attempt at each.
func (l *lanes) holding() (jobs []int64, attempts []int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for t := range l.held {
		jobs, attempts = append(jobs, t.job), append(attempts, t.attempt)
	}
	return jobs, attempts
}

func (l *lanes) route(t try) route {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.held[t]
}

// observe notes whether a URL answered a delivery, and how soon.
func (l *lanes) observe(url string, answered bool, took time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	p := l.paces[url]
	if p.answers = answered; took < quick {
		p.quick++
	}
	l.paces[url] = p
}

func (l *lanes) release(t try) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.held, t)
	l.nextLook = time.Time{}
}
