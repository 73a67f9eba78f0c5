// Package breaker holds the circuit breakers, which stop calls that keep failing. Each provider has
// a breaker, and so does each of its accounts.
//
// Every replica has its own breakers, so a call never waits for Redis. A Coordinator tells the
// other replicas when a breaker opens.
package breaker

import (
	"errors"
	"time"

	"github.com/sony/gobreaker/v2"

	"keyward/internal/event"
	"keyward/internal/provider/policy"
)

// State says whether a breaker lets calls through.
type State string

// The states.
const (
	Closed   State = "closed"
	Open     State = "open"
	HalfOpen State = "half_open"
	// Held means that an admin has stopped all calls. It lasts until an admin resets the breaker.
	Held State = "held"
)

var states = map[gobreaker.State]State{gobreaker.StateClosed: Closed, gobreaker.StateOpen: Open, gobreaker.StateHalfOpen: HalfOpen}

// These errors tell gobreaker how a call ended. A success is reported as nil.
var (
	errFailed  = errors.New("failed")
	errIgnored = errors.New("ignored")
)

// breaker wraps gobreaker's state machine. gobreaker keeps the state and its timing, and the Group
// decides when a closed breaker opens. The Group's mutex guards every field.
type breaker struct {
	machine *gobreaker.TwoStepCircuitBreaker[struct{}]
	probes  uint32
	// failuresLeft is how many more probes may fail before the half-open breaker opens again.
	failuresLeft int
	// trip is the answer to gobreaker's ReadyToTrip.
	trip bool
	// cause is the reason to record if the breaker opens. Each failed call updates it.
	cause event.Cause
	// generation increases with each change of state, so that a call that began in an earlier state
	// is not counted in the current one.
	generation int
	openUntil  time.Time
}

func newBreaker(s policy.Breaker, changed func(from, to State)) *breaker {
	b := &breaker{probes: uint32(s.Probes)} //nolint:gosec // a checked setting
	b.machine = gobreaker.NewTwoStepCircuitBreaker[struct{}](gobreaker.Settings{
		MaxRequests: b.probes,
		Timeout:     s.OpenFor,
		ReadyToTrip: func(gobreaker.Counts) bool { return b.trip },
		IsExcluded:  func(err error) bool { return errors.Is(err, errIgnored) },
		OnStateChange: func(_ string, from, to gobreaker.State) {
			b.generation++
			// The breaker reopens when ProbeFailureRate percent of the probes, rounded up, have
			// failed.
			b.failuresLeft = (s.Probes*s.ProbeFailureRate+99)/100 - 1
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
	state := b.state()
	counts := b.machine.Counts()
	return state == Open || (state == HalfOpen && counts.Requests-counts.TotalExclusions >= b.probes)
}

// ticket stands for one call that a breaker has let through. It must be ended with succeed, fail or
// ignore. Otherwise a half-open breaker would wait for that probe forever.
type ticket struct {
	b          *breaker
	done       func(error)
	generation int
	probe      bool
}

func (b *breaker) enter() (ticket, bool) {
	done, err := b.machine.Allow()
	return ticket{b: b, done: done, generation: b.generation, probe: b.state() == HalfOpen}, err == nil
}

// current reports whether the breaker is still in the state in which the call began.
func (t ticket) current() bool { return t.generation == t.b.generation }

func (t ticket) succeed() { t.done(nil) }
func (t ticket) ignore()  { t.done(errIgnored) }

// fail reports a failed call. A closed breaker opens if trip is set. A half-open breaker opens if
// too many of its probes have failed.
func (t ticket) fail(trip bool) {
	if t.probe && t.b.failuresLeft > 0 {
		t.b.failuresLeft--
		// gobreaker reopens at the first failed probe, so a tolerated failure is reported as a success.
		t.succeed()
		return
	}
	t.b.trip = trip
	t.done(errFailed)
}

// forceOpen opens the breaker. It does nothing if the breaker is already open, or is half-open with
// all of its probes in flight.
func (b *breaker) forceOpen() {
	if t, ok := b.enter(); ok {
		b.failuresLeft = 0
		t.fail(true)
	}
}

// idleProbeWait is how long a half-open breaker waits for a probe.
const idleProbeWait = time.Minute

// closeIfIdle closes a half-open breaker that has waited too long for calls to probe with.
// Otherwise an idle replica would keep alerting forever, and would refuse most of the next burst of
// calls.
func (b *breaker) closeIfIdle() {
	if b.state() != HalfOpen || time.Since(b.openUntil) < idleProbeWait {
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
