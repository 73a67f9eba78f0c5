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

// window counts an account's recent calls. gobreaker's own counts cannot be used, because they do
// not count slow calls and cannot cover just the last N calls.
type window struct {
	tallies []tally // oldest first
	total   tally
}

// slicesPerSpan is the number of tallies that a time window is divided into. It bounds the window's
// memory at any rate of calls.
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

// exceededRate returns the threshold that the window has reached, which is the failure rate or the
// slow-call rate. It returns "" if the window has reached neither, or has too few calls to tell.
func (w *window) exceededRate(s policy.Breaker) event.Cause {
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

// streak lists the connection failures and timeouts since the last HTTP response.
type streak []failure

type failure struct {
	at time.Time
	// account is "" if no connection was made, because that is not the fault of one account.
	account string
}

// extend adds a failure to the streak. When the streak reaches n failures, extend returns them and
// starts a new streak. Until then it returns nil.
func (s *streak) extend(account string, n int) streak {
	now := time.Now()
	*s = slices.DeleteFunc(*s, func(f failure) bool { return now.Sub(f.at) > streakSpan })
	*s = append(*s, failure{at: now, account: account})
	if len(*s) < n {
		return nil
	}
	full := *s
	*s = nil
	return full
}

// widespread reports whether the streak points to the provider and not to one account: it has a
// connection failure, or timeouts of several accounts.
func (s streak) widespread() bool {
	return slices.ContainsFunc(s, func(f failure) bool { return f.account == "" || f.account != s[0].account })
}
