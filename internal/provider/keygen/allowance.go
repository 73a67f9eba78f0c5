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
	if resets.Equal(a.resets) {
		// The answer does not count requests that were sent after it.
		remaining = min(remaining, a.remaining)
	}
	a.limit = limit
	a.remaining = remaining
	a.resets = resets
}

// take returns once a request may be sent, or fails if that would take too long.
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

// tryTake counts a request, or else returns how long it has to wait.
func (a *allowance) tryTake(p pace) time.Duration {
	a.mu.Lock()
	defer a.mu.Unlock()
	reserved := 0
	if p == patient {
		reserved = a.limit / 5
	}
	if a.remaining <= reserved {
		return time.Until(a.resets)
	}
	a.remaining--
	return 0
}
