package requestlog

import "net/http"

const (
	// sampleSize is how many refusals of one kind get a row in a minute.
	sampleSize = 100
	// maxKinds bounds the kinds that are told apart in a minute.
	maxKinds = 10_000
)

// sample thins out the refusals that no rate limit bounds.
type sample struct {
	minute int64
	seen   map[refusal]int
}

type refusal struct {
	client string
	status int
}

// takes reports whether the entry deserves a row.
func (s *sample) takes(e *Entry) bool {
	admitted := e.ConsumerID != "" && e.Status != http.StatusTooManyRequests
	if admitted || !e.Refused() {
		return true
	}
	if minute := e.minute(); minute > s.minute {
		s.minute, s.seen = minute, map[refusal]int{}
	}
	kind := refusal{e.Client, e.Status}
	if s.seen[kind] == 0 && len(s.seen) == maxKinds {
		return false
	}
	s.seen[kind]++
	return s.seen[kind] <= sampleSize
}
