// Package breaker stops calls to a provider, or for one of its accounts, that
// keep failing. Each replica has its own breakers, so a call never waits for
// Redis; a Coordinator tells the others when one opens.
package breaker

import (
	"errors"
	"time"

	"github.com/sony/gobreaker/v2"

	"keyward/internal/event"
	"keyward/internal/provider/policy"
)

// State is what a breaker does with calls.
type State string

// The states.
const (
	Closed   State = "closed"
	Open     State = "open"
	HalfOpen State = "half_open"
	// Held is open until an admin resets it.
	Held State = "held"
)

var states = map[gobreaker.State]State{gobreaker.StateClosed: Closed, gobreaker.StateOpen: Open, gobreaker.StateHalfOpen: HalfOpen}

// What a call reports to gobreaker, besides nil.
var (
	errFailed  = errors.New("failed")
	errIgnored = errors.New("ignored")
)

// breaker is gobreaker's state machine, with the decision to trip left to its
// owner. The Group's mutex guards it.
type breaker struct {
	machine *gobreaker.TwoStepCircuitBreaker[struct{}]
	probes  uint32
	// spared is how many probes may still fail without opening it again.
	spared int
	// trip is the answer to gobreaker's ReadyToTrip.
	trip bool
	// cause is what the breaker would open for, as of its last failed call.
	cause event.Cause
	// era changes with the state, so that a call from before is not counted after.
	era       int
	openUntil time.Time
}

func newBreaker(s policy.Breaker, changed func(from, to State)) *breaker {
	b := &breaker{probes: uint32(s.Probes)} //nolint:gosec // a checked setting
	b.machine = gobreaker.NewTwoStepCircuitBreaker[struct{}](gobreaker.Settings{
		MaxRequests: b.probes,
		Timeout:     s.OpenFor,
		ReadyToTrip: func(gobreaker.Counts) bool { return b.trip },
		IsExcluded:  func(err error) bool { return errors.Is(err, errIgnored) },
		OnStateChange: func(_ string, from, to gobreaker.State) {
			b.era++
			b.spared = (s.Probes*s.ProbeFailureRate+99)/100 - 1
			if to == gobreaker.StateOpen {
				b.openUntil = time.Now().Add(s.OpenFor)
			}
			changed(states[from], states[to])
		},
	})
	return b
}

func (b *breaker) state() State { return states[b.machine.State()] }

// refuses reports whether enter would fail, without using up a probe.
func (b *breaker) refuses() bool {
	state, counts := b.state(), b.machine.Counts()
	return state == Open || (state == HalfOpen && counts.Requests-counts.TotalExclusions >= b.probes)
}

// ticket is one call's passage through a breaker. It must be ended, or it would
// hold a probe for good.
type ticket struct {
	b     *breaker
	done  func(error)
	era   int
	probe bool
}

func (b *breaker) enter() (ticket, bool) {
	done, err := b.machine.Allow()
	return ticket{b: b, done: done, era: b.era, probe: b.state() == HalfOpen}, err == nil
}

func (t ticket) current() bool { return t.era == t.b.era }
func (t ticket) succeed()      { t.done(nil) }
func (t ticket) ignore()       { t.done(errIgnored) }

// fail opens the breaker if trip is set, or if the call was one failed probe too many.
func (t ticket) fail(trip bool) {
	if t.probe && t.b.spared > 0 {
		t.b.spared--
		t.succeed() // gobreaker would open at the first
		return
	}
	t.b.trip = trip
	t.done(errFailed)
}

// force opens the breaker, unless it is open or all its probes are out.
func (b *breaker) force() {
	if t, ok := b.enter(); ok {
		b.spared = 0
		t.fail(true)
	}
}

// lapseAfter is how long a half-open breaker waits for a probe.
const lapseAfter = time.Minute

// lapse closes a half-open breaker that no call has come to. Left as it is, it
// would alert for good on an idle replica, and refuse most of the next burst.
func (b *breaker) lapse() {
	if b.state() != HalfOpen || time.Since(b.openUntil) < lapseAfter {
		return
	}
	counts := b.machine.Counts()
	if underWay := counts.Requests - counts.TotalExclusions - counts.TotalSuccesses; underWay > 0 {
		return
	}
	for b.state() == HalfOpen {
		t, _ := b.enter()
		t.succeed()
	}
}
