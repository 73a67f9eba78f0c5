package main

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"keyward/internal/provider/simulator"
)

const (
	// attemptTimeout is how long Keyward, or the control, waits for the provider.
	attemptTimeout = 300 * time.Millisecond
	settleWindow   = 2 * time.Second
	faultOneIn     = 5
)

var faults = []simulator.Fault{
	{Hang: true},
	{Hang: true, AfterCommit: true},
	{Reset: true},
	{Reset: true, AfterCommit: true},
	{Status: http.StatusServiceUnavailable},
	{Status: http.StatusInternalServerError, AfterCommit: true},
	{Status: http.StatusTooManyRequests},
	{HTML: true},
	// This fault commits late: after the caller has given up, and after a client's first retry.
	{Delay: attemptTimeout + settleWindow*6/10},
}

// faultInjector makes a fifth of the provider's calls fail.
type faultInjector struct {
	mu     sync.Mutex
	random *rand.Rand
	calls  int
	// injected counts faults by HTTP method. Each method cycles through the list of faults, so that even a
	// short run gets them all.
	injected map[string]int
}

func newFaultInjector(d drill) *faultInjector {
	return &faultInjector{random: d.random(faultStream), injected: map[string]int{}}
}

func (d *faultInjector) nextFault(req simulator.Request) simulator.Fault {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.calls++
	if d.random.IntN(faultOneIn) > 0 {
		// Delay a healthy call before or after its commit, so that a replica can be killed during the call.
		return simulator.Fault{Delay: between(d.random, 5*time.Millisecond, 50*time.Millisecond), AfterCommit: d.random.IntN(2) == 0}
	}
	d.injected[req.Method]++
	return faults[d.injected[req.Method]%len(faults)]
}

// report prints the figures. It fails unless every kind of fault hit a create.
func (d *faultInjector) report() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	printFigure("provider calls", d.calls)
	printFigure("provider faults", d.injected[http.MethodPost]+d.injected[http.MethodGet])
	if posts := d.injected[http.MethodPost]; posts < len(faults) {
		return fmt.Errorf("creates met only %d of the %d faults", posts, len(faults))
	}
	return nil
}
