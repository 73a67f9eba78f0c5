package requestlog

import "net/http"

const (
	// sampleSize is how many refusals with the same client and status get a row in a minute.
	sampleSize = 100
	// maxKinds bounds the pairs of client and status that are tracked in a minute.
	maxKinds = 10_000
)

// sample limits the rows of the 4xx answers that no rate limit bounds, which are
// those without a valid token, and the 429s themselves.
type sample struct {
	minute int64
	seen   map[refusal]int
}

type refusal struct {
	client string
	status int
}

// keeps reports whether the entry gets a row.
func (s *sample) keeps(e *Entry) bool {
	admitted := e.ConsumerID != "" && e.Status != http.StatusTooManyRequests
	if admitted || !e.Refused() {
		return true
	}
	if minute := e.minute(); minute > s.minute {
		s.minute = minute
		s.seen = map[refusal]int{}
	}
	kind := refusal{client: e.Client, status: e.Status}
	if s.seen[kind] == 0 && len(s.seen) == maxKinds {
		return false
	}
	s.seen[kind]++
	return s.seen[kind] <= sampleSize
}
