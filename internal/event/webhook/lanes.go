package webhook

import (
	"sync"
	"time"
)

const (
	// laneWidth is the deliveries that one endpoint gets at once from a replica,
	// and laneLength those that may hold a worker, running or waiting.
	laneWidth, laneLength = 4, 16
	laneWait              = time.Second
)

// lanes keep an endpoint that is slow or dead from occupying the workers that
// the others need. Webhooks with the same URL share a lane.
type lanes struct {
	mu   sync.Mutex
	open map[string]*lane
}

type lane struct {
	running chan struct{}
	users   int
}

// enter reports false if the delivery should come back later.
func (ls *lanes) enter(url string) (leave func(), ok bool) {
	l, users := ls.use(url, 1)
	if users <= laneLength {
		select {
		case l.running <- struct{}{}:
			return func() { <-l.running; ls.use(url, -1) }, true
		case <-time.After(laneWait):
		}
	}
	ls.use(url, -1)
	return nil, false
}

func (ls *lanes) use(url string, users int) (*lane, int) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	l, ok := ls.open[url]
	if !ok {
		l = &lane{running: make(chan struct{}, laneWidth)}
		ls.open[url] = l
	}
	if l.users += users; l.users == 0 {
		delete(ls.open, url)
	}
	return l, l.users
}
