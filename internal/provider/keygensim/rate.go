package keygensim

import (
	"net/http"
	"strconv"
	"time"
)

// usage counts an account's requests in a fixed window of the clock.
type usage struct {
	ends      time.Time
	requests  int
	throttled int // in all windows
}

// Throttled counts the requests that were over the account's rate limit.
func (a *Account) Throttled() int {
	a.sim.mu.Lock()
	defer a.sim.mu.Unlock()
	return a.usage.throttled
}

// charge counts a request. It returns the rate-limit headers, and whether the request is within the
// limit.
func (a *Account) charge() (http.Header, bool) {
	limit := a.quirks.RateLimit
	if limit == 0 {
		return nil, true
	}
	now := time.Now()
	if !now.Before(a.usage.ends) {
		a.usage.ends = now.Truncate(a.quirks.RateWindow).Add(a.quirks.RateWindow)
		a.usage.requests = 0
	}
	a.usage.requests++

	header := http.Header{}
	header.Set("X-RateLimit-Window", a.quirks.RateWindow.String())
	header.Set("X-RateLimit-Count", strconv.Itoa(a.usage.requests))
	header.Set("X-RateLimit-Limit", strconv.Itoa(limit))
	header.Set("X-RateLimit-Remaining", strconv.Itoa(max(0, limit-a.usage.requests)))
	header.Set("X-RateLimit-Reset", strconv.FormatInt(a.usage.ends.Unix(), 10))
	if a.usage.requests <= limit {
		return header, true
	}
	a.usage.throttled++
	header.Set("Retry-After", strconv.FormatInt(a.usage.ends.Unix()-now.Unix(), 10))
	return header, false
}

func tooManyRequests() reply {
	return failure(http.StatusTooManyRequests, problem{Detail: "Throttle limit has been reached", Code: "TOO_MANY_REQUESTS"})
}
