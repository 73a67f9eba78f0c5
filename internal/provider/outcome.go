package provider

import (
	"time"

	"keyward/internal/fault"
	"keyward/internal/provider/breaker"
	"keyward/internal/provider/policy"
)

// Outcome is how an attempt ended. It decides whether to retry, and what the
// breakers count.
type Outcome string

// The outcomes.
const (
	// Answered is the provider's JSON: a success, or a 4xx.
	Answered Outcome = "answered"
	// Throttled is a 429.
	Throttled Outcome = "throttled"
	// Unreachable means that the request provably never left.
	Unreachable Outcome = "unreachable"
	// Interrupted is a timeout or a broken connection, after connecting.
	Interrupted Outcome = "interrupted"
	// Overloaded is a 502, 503 or 504.
	Overloaded Outcome = "overloaded"
	// Broken is any other 5xx, a redirect, or a body that is not the provider's JSON.
	Broken Outcome = "broken"
	// Refused means that Keyward itself did not make the attempt.
	Refused Outcome = "refused"
)

// result is the end of one attempt.
type result struct {
	outcome Outcome
	err     error
	// uncertain is set if the request may have taken effect although it failed.
	uncertain bool
	// retryAfter is the provider's own advice.
	retryAfter time.Duration
	// had is the time that the provider was given, and took the time that it used.
	had, took time.Duration
	// limit is the one of Keyward's that refused it.
	limit breaker.Cause
}

// cause returns "" for an attempt that went well.
func (r result) cause(slow time.Duration) breaker.Cause {
	switch {
	case r.outcome == Refused:
		return r.limit
	case r.outcome == Throttled:
		return breaker.Throttled
	case r.outcome != Answered:
		return breaker.Failing
	case fault.Is(r.err, fault.ProviderAuthFailed):
		return breaker.Rejected
	case r.took >= slow:
		return breaker.Slow
	}
	return ""
}

func (r result) forBreakers(b policy.Budget) breaker.Result {
	switch r.outcome {
	case Answered, Throttled:
		return breaker.Answered
	case Overloaded, Broken:
		return breaker.Wrong
	case Interrupted, Unreachable:
		// Running out of a short remnant of the budget is not the provider's fault.
		if r.took >= r.had && r.had < b.Attempt/2 {
			return breaker.Ignored
		} else if r.outcome == Interrupted {
			return breaker.Silent
		}
		return breaker.Unreachable
	default:
		return breaker.Ignored
	}
}
