package main

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"keyward/internal/provider/statamicsim"
)

const (
	// attemptTimeout is how long Keyward, or the control, waits for the provider.
	attemptTimeout = 300 * time.Millisecond
	settleWindow   = 2 * time.Second
	faultOneIn     = 5
)

var faults = []statamicsim.Fault{
	{Hang: true},
	{Hang: true, AfterCommit: true},
	{Reset: true},
	{Reset: true, AfterCommit: true},
	{Status: http.StatusServiceUnavailable},
	{Status: http.StatusInternalServerError, AfterCommit: true},
	{Status: http.StatusTooManyRequests},
	{HTML: true},
	// A late commit: after the caller has given up, and after a client's first retry.
	{Delay: attemptTimeout + settleWindow*6/10},
}

// dealer makes a provider fault on a fifth of its calls.
type dealer struct {
	mu     sync.Mutex
	random *rand.Rand
	calls  int
	// dealt counts faults by method. Each method meets the faults in turn, so
	// that even a short run meets them all.
	dealt map[string]int
}

func newDealer(d drill) *dealer {
	return &dealer{random: d.random(faultStream), dealt: map[string]int{}}
}

func (d *dealer) deal(req statamicsim.Request) statamicsim.Fault {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.calls++
	if d.random.IntN(faultOneIn) > 0 {
		// A healthy call takes a moment, on either side of its commit, for a kill to land in.
		return statamicsim.Fault{Delay: between(d.random, 5*time.Millisecond, 50*time.Millisecond), AfterCommit: d.random.IntN(2) == 0}
	}
	d.dealt[req.Method]++
	return faults[d.dealt[req.Method]%len(faults)]
}

// report fails unless creates met every fault.
func (d *dealer) report() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	figure("provider calls", d.calls)
	figure("provider faults", d.dealt[http.MethodPost]+d.dealt[http.MethodGet])
	if posts := d.dealt[http.MethodPost]; posts < len(faults) {
		return fmt.Errorf("creates met only %d of the %d faults", posts, len(faults))
	}
	return nil
}
