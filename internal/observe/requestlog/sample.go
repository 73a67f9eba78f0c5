package requestlog

import "net/http"

const (
	// sampleSize is how many requests of one kind get a row in a minute.
	sampleSize = 100
	// maxKinds bounds the kinds of refusal that are tracked in a minute.
	maxKinds = 10_000
)

// sample limits the rows of two sorts of request. Successes without a token are too many to be worth a row
// each, and are sampled by route. Refusals that no rate limit bounds, the 429s among them, are sampled by
// client and status. The sums count every request all the same.
type sample struct {
	minute int64
	seen   map[kind]int
}

type kind struct {
	route  string
	client string
	status int
}

// keeps reports whether the entry gets a row.
func (s *sample) keeps(e *Entry) bool {
	var k kind
	switch {
	case e.Status >= http.StatusInternalServerError:
		return true
	case e.Refused() && e.WithinLimit && e.Status != http.StatusTooManyRequests:
		return true
	case e.Refused():
		k = kind{client: e.Client, status: e.Status}
	case e.WithToken:
		return true
	default:
		k = kind{route: e.Route}
	}
	if minute := e.minute(); minute > s.minute {
		s.minute = minute
		s.seen = map[kind]int{}
	}
	if s.seen[k] == 0 && len(s.seen) >= maxKinds && e.Refused() {
		return false
	}
	s.seen[k]++
	return s.seen[k] <= sampleSize
}
