package policy

import (
	"errors"
	"strconv"
	"time"
)

// Breaker says when breakers open, and for how long.
type Breaker struct {
	// Failures is how many connection faults or timeouts in a row open a breaker.
	Failures int
	OpenFor  time.Duration
	// A half-open breaker lets Probes calls through as a test. It opens again once ProbeFailureRate
	// percent of them have failed, and closes otherwise. A rate of 0 opens it at the first failure.
	Probes, ProbeFailureRate int

	// An account's breaker also opens on rates. Its Window must hold at least MinCalls calls. It
	// opens if FailureRate percent of those failed, or if SlowRate percent took SlowCall or longer.
	Window      Window
	MinCalls    int
	FailureRate int
	SlowCall    time.Duration
	SlowRate    int
}

// Window selects the recent calls: the last Calls calls or, if Calls is zero, the calls made within
// the last Span.
type Window struct {
	Calls int
	Span  time.Duration
}

// UnmarshalText reads a count or a duration.
func (w *Window) UnmarshalText(text []byte) error {
	if n, err := strconv.Atoi(string(text)); err == nil && n >= 1 && n <= 10_000 {
		*w = Window{Calls: n}
	} else if d, err := time.ParseDuration(string(text)); err == nil && d > 0 {
		*w = Window{Span: d}
	} else {
		return errors.New("must be a number of calls from 1 to 10000, or a duration such as 30s")
	}
	return nil
}
