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
	// Answered means that the provider replied with its own JSON: a success or a 4xx.
	Answered Outcome = "answered"
	// Throttled is a 429.
	Throttled Outcome = "throttled"
	// Unreachable means that no connection was made, so the request was certainly not sent.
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

// result describes how one attempt ended.
type result struct {
	outcome Outcome
	err     error
	// uncertain is set if the request may have taken effect although it failed.
	uncertain bool
	// retryAfter is the wait that the provider asked for in its Retry-After header.
	retryAfter time.Duration
	// allowed is the time that the attempt had until its deadline.
	allowed time.Duration
	// took is the time that the attempt used.
	took time.Duration
	// refusedBy is set if Keyward's own rate limit or bulkhead refused the attempt.
	refusedBy breaker.Cause
}

// cause returns the problem to show to the operator, or "" if the attempt went well.
func (r result) cause(slow time.Duration) breaker.Cause {
	switch {
	case r.outcome == Refused:
		return r.refusedBy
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

// breakerResult returns how the breakers should count the attempt.
func (r result) breakerResult(b policy.Budget) breaker.Result {
	switch r.outcome {
	case Answered, Throttled:
		return breaker.Answered
	case Overloaded, Broken:
		return breaker.BadAnswer
	case Interrupted, Unreachable:
		// The attempt timed out with less than half of the usual time, because little of the call's
		// budget was left. That is not the provider's fault.
		if r.took >= r.allowed && r.allowed < b.Attempt/2 {
			return breaker.Ignored
		}
		if r.outcome == Interrupted {
			return breaker.NoAnswer
		}
		return breaker.Unreachable
	default:
		return breaker.Ignored
	}
}
