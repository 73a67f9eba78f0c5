package breaker

import (
	"slices"
	"time"

	"keyward/internal/event"
	"keyward/internal/provider/policy"
)

// tally counts calls that ended at about the same time.
type tally struct {
	at                  time.Time
	calls, failed, slow int
}

func (t *tally) add(other tally, sign int) {
	t.calls += sign * other.calls
	t.failed += sign * other.failed
	t.slow += sign * other.slow
}

// window is an account's recent calls, which gobreaker's counts cannot hold:
// they know no slow calls, and no window of a number of calls.
type window struct {
	tallies []tally // oldest first
	total   tally
}

// slicesPerSpan bounds the memory of a time window, at any rate of calls.
const slicesPerSpan = 100

func (w *window) record(size policy.Window, failed, slow bool) {
	call := tally{at: time.Now(), calls: 1}
	if failed {
		call.failed = 1
	}
	if slow {
		call.slow = 1
	}
	if last := len(w.tallies) - 1; last >= 0 && call.at.Sub(w.tallies[last].at) < size.Span/slicesPerSpan {
		w.tallies[last].add(call, 1)
	} else {
		w.tallies = append(w.tallies, call)
	}
	w.total.add(call, 1)
	for (size.Calls > 0 && w.total.calls > size.Calls) || (size.Span > 0 && call.at.Sub(w.tallies[0].at) > size.Span) {
		w.total.add(w.tallies[0], -1)
		w.tallies = w.tallies[1:]
	}
}

// excess returns the rate that the window has reached, or "" if it is healthy.
func (w *window) excess(s policy.Breaker) event.Cause {
	least := s.MinCalls
	if s.Window.Calls > 0 {
		least = min(least, s.Window.Calls)
	}
	switch t := w.total; {
	case t.calls < least:
		return ""
	case 100*t.failed >= s.FailureRate*t.calls:
		return event.FailureRate
	case 100*t.slow >= s.SlowRate*t.calls:
		return event.SlowRate
	}
	return ""
}

// streakSpan is how long a fault counts toward a streak.
const streakSpan = time.Minute

// streak is the connection faults and timeouts since the last HTTP answer.
type streak []silence

type silence struct {
	at time.Time
	// account is "" if no connection was made, for which no account is to blame.
	account string
}

// extend adds a fault. If that makes n, it ends the streak and returns it.
func (s *streak) extend(account string, n int) streak {
	now := time.Now()
	*s = append(slices.DeleteFunc(*s, func(f silence) bool { return now.Sub(f.at) > streakSpan }), silence{now, account})
	if len(*s) < n {
		return nil
	}
	full := *s
	*s = nil
	return full
}

// widespread reports whether the faults are more than one account's.
func (s streak) widespread() bool {
	return slices.ContainsFunc(s, func(f silence) bool { return f.account == "" || f.account != s[0].account })
}
