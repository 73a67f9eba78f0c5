package operator

import (
	"slices"
	"strings"

	"keyward/internal/consumer"
	"keyward/internal/platform/postgres"
	"keyward/internal/provider/breaker"
	"keyward/internal/web/dashboard/ui"
)

const whilePaused = "Writes are refused or queued, and reads get the last good list."

// lastFault returns an account's newest trouble that counts against its breaker.
func (s *signals) lastFault(account string) (breaker.Trouble, bool) {
	for _, t := range s.troubles {
		if t.Account == account && (t.Cause == breaker.Failing || t.Cause == breaker.Slow) {
			return t, true
		}
	}
	return breaker.Trouble{}, false
}

// stillOpen reports whether a breaker stands for a fault that goes on. Each replica closes its own breakers,
// so one that has had no calls stays half-open after another has seen the provider answer again.
func (s *signals) stillOpen(state breaker.State, answeredSince bool) bool {
	return state == breaker.Open || state == breaker.HalfOpen && (s.db == postgres.Down || !answeredSince)
}

// answersAgain reports whether a provider has answered one of the accounts for which it failed.
func (s *signals) answersAgain(provider string) bool {
	return slices.ContainsFunc(s.troubles, func(t breaker.Trouble) bool {
		return t.Cause == breaker.Failing && t.Ended && strings.HasPrefix(t.Account, provider+":")
	})
}

// behindBreaker describes a consumer whose calls an open breaker has paused.
func (s *signals) behindBreaker(c consumer.Consumer) affected {
	a := affected{ConsumerID: c.ID, Name: c.Name, State: "breaker open", page: "/provider"}
	a.Cause = "its calls are paused, because calls to " + c.Account.Provider + " have failed"
	if t, ok := s.lastFault(c.Account.ID); ok {
		a.Cause = describeTrouble(t)
	}
	return a
}

func onHold(c consumer.Consumer) affected {
	return affected{ConsumerID: c.ID, Name: c.Name, State: "held", Cause: "an admin has stopped its calls", page: "/provider"}
}

// diagnoseProviderBreaker reports a provider whose calls are stopped for every account.
func (s *signals) diagnoseProviderBreaker(status breaker.Status) []finding {
	name := ui.Capitalize(status.Provider)
	var f finding
	describe := s.behindBreaker
	switch {
	case status.State == breaker.Held:
		describe = onHold
		f = finding{
			Tone:     warn,
			Summary:  "Held by an admin",
			Headline: "An admin has stopped all calls to " + name,
			Detail:   whilePaused + " To end the hold, reset the provider's breaker on the overview.",
			Links:    []ui.Link{{Name: "See who", Href: "/admin/events?type=breaker.held"}},
		}
	case s.stillOpen(status.State, s.answersAgain(status.Provider)):
		f = finding{
			Tone:     bad,
			Summary:  "Not answering",
			Headline: name + " is not answering",
			Detail:   "The breaker for all of its accounts is open until a trial call is answered. " + whilePaused,
		}
	default:
		return nil
	}
	// The consumers whose own calls failed come first, because their lines have the errors.
	var others []affected
	for _, c := range s.owners {
		if _, failed := s.lastFault(c.Account.ID); c.Account.Provider == status.Provider && failed {
			f.Affected = append(f.Affected, describe(c))
		} else if c.Account.Provider == status.Provider {
			others = append(others, describe(c))
		}
	}
	f.Affected = append(f.Affected, others...)
	return []finding{f}
}

// diagnoseAccountBreakers reports the accounts whose own breakers stop their calls, and returns their ids.
func (s *signals) diagnoseAccountBreakers(status breaker.Status) (found []finding, paused []string) {
	name := ui.Capitalize(status.Provider)
	var failing, slow, held []affected
	for _, a := range status.Accounts {
		last, known := s.lastFault(a.Account)
		if a.State != breaker.Held && !s.stillOpen(a.State, !known || last.Ended) {
			continue
		}
		paused = append(paused, a.Account)
		for _, c := range s.ownersOf(a.Account) {
			switch {
			case a.State == breaker.Held:
				held = append(held, onHold(c))
			case last.Cause == breaker.Slow:
				slow = append(slow, s.behindBreaker(c))
			default:
				failing = append(failing, s.behindBreaker(c))
			}
		}
	}
	if s.db == postgres.Down && len(paused) > 0 {
		return []finding{{
			Tone:     bad,
			Summary:  "Paused for some",
			Headline: "Calls to " + name + " are paused for " + ui.Plural(len(paused), "account"),
			Detail:   "Whose they are, and why, is unknown while Postgres is down.",
		}}, paused
	}
	const untilAnswered = "Calls are paused until a trial call goes well. " + whilePaused
	return slices.Concat(
		finding{Tone: bad, Summary: "Failing", Headline: name + " is failing for %s", Detail: untilAnswered}.about(failing),
		finding{Tone: bad, Summary: "Too slow", Headline: name + " is too slow for %s", Detail: untilAnswered}.about(slow),
		finding{
			Tone:     warn,
			Summary:  "Held for some",
			Headline: "An admin has stopped the calls to " + name + " for %s",
			Detail:   whilePaused + " End the hold on the consumer's Provider page.",
		}.about(held)), paused
}
