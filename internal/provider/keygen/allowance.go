package keygen

import (
	"context"
	"net/http"
	"strconv"
	"sync"
	"time"

	"keyward/internal/fault"
)

// pace is how a request deals with the account's rate limit.
type pace int

const (
	// prompt is for a request that a caller waits for. It may use up the limit, and it waits only briefly.
	prompt pace = iota
	// patient is for the pages of a whole account. It leaves a fifth of the limit to prompt requests, and
	// waits for the next window.
	patient
)

const (
	// briefly outlasts a window of one second.
	briefly = 1500 * time.Millisecond
	// askAgainAfter is how long a request waits for the answers to others.
	askAgainAfter = 50 * time.Millisecond
	// longestWindow is the longest that Keygen is known to have used.
	longestWindow = 10 * time.Minute
)

// patience is how long a request waits after it has been turned away.
func (p pace) patience() time.Duration {
	if p == patient {
		return longestWindow
	}
	return 0
}

// allowance is what is left of the account's rate limit, according to the latest answer. Keygen counts the
// requests of all replicas, so they need not tell each other. It allows everything until an answer has the
// rate-limit headers, which a server without limits never sends.
type allowance struct {
	mu               sync.Mutex
	limit, remaining int
	resets           time.Time
	// window is the header that resets was read from.
	window int64
	// underWay counts this replica's requests that have no answer yet.
	underWay int
}

// note reads the rate-limit headers of an answer.
func (a *allowance) note(header http.Header) {
	limit, _ := strconv.Atoi(header.Get("X-RateLimit-Limit"))
	remaining, err := strconv.Atoi(header.Get("X-RateLimit-Remaining"))
	reset, _ := strconv.ParseInt(header.Get("X-RateLimit-Reset"), 10, 64)
	if err != nil || limit <= 0 {
		return
	}
	resets := time.Unix(reset, 0)
	// The reset is a time on Keygen's clock. Date has whole seconds, so it shows only a larger difference.
	if date, err := http.ParseTime(header.Get("Date")); err == nil && time.Since(date).Abs() > 2*time.Second {
		resets = resets.Add(time.Since(date))
	}
	if time.Until(resets) > longestWindow {
		resets = time.Now().Add(longestWindow)
	}

	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case reset < a.window && time.Until(resets) <= 0:
		return // a late answer about a window that has ended
	case reset == a.window:
		// The answer does not count requests that were sent after it.
		remaining = min(remaining, a.remaining)
	}
	a.limit = limit
	a.remaining = remaining
	a.resets = resets
	a.window = reset
}

// take returns once a request may be sent, or fails if that would take too long. Unless it fails, the caller
// must call done.
func (a *allowance) take(ctx context.Context, p pace) error {
	giveUp := time.Now().Add(max(p.patience(), briefly))
	if deadline, ok := ctx.Deadline(); ok && deadline.Before(giveUp) {
		giveUp = deadline
	}
	for {
		wait := a.tryTake(p)
		if wait <= 0 {
			return nil
		}
		if wait > time.Until(giveUp) {
			return errUsedUp.After(wait)
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return errUsedUp.After(wait)
		}
	}
}

var errUsedUp = fault.Withhold(fault.ProviderBusy, "this account has used up its rate limit at keygen")

// tryTake counts a request as under way, or else returns how long it has to wait.
func (a *allowance) tryTake(p pace) time.Duration {
	a.mu.Lock()
	defer a.mu.Unlock()
	left := a.remaining
	untilReset := time.Until(a.resets)
	if untilReset <= 0 {
		left = a.limit
	}
	if p == patient {
		left -= a.limit / 5
	}
	switch {
	case a.limit == 0 || left > a.underWay:
		a.underWay++
		return 0
	case left > 0:
		// Keygen may have counted those requests already, which their answers will show.
		return askAgainAfter
	default:
		return untilReset
	}
}

// done ends a request that take let through.
func (a *allowance) done() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.underWay--
}
