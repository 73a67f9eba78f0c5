package dashboard

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"keyward/internal/platform/postgres"
	"keyward/internal/provider/breaker"
)

// maxNamed bounds the consumers that a finding names.
const maxNamed = 5

// whose names the consumers of some accounts, and links to a page of each. It is ""
// if they have none, as after a token was replaced.
func (s *signs) whose(accounts []string, page string) (who string, links []item) {
	if s.db == postgres.Down && len(accounts) > 0 {
		return several(len(accounts), "account"), nil
	}
	var all []string
	for _, c := range s.owners {
		if slices.Contains(accounts, c.Account.ID) {
			if all = append(all, c.Name); len(links) < maxNamed {
				links = append(links, item{Name: "Open " + c.Name, Href: baseOf(c.ID) + page})
			}
		}
	}
	if len(all) > 2 {
		return several(len(all), "consumer"), links
	}
	return strings.Join(all, " and "), links
}

// wording is how a cause is told. Its headlines take the names of the consumers.
type wording struct {
	tone    tone
	summary string
	// lasting is the headline until a call goes well, and over the one from then on.
	lasting, over string
	advice        string
	// page is the consumer's page where it is mended.
	page string
}

// spell is the troubles of one cause that are in the same phase.
type spell struct {
	accounts []string
	calls    int64
	// newest has the time and the error of the last call.
	newest breaker.Trouble
}

func (sp *spell) add(t breaker.Trouble) {
	sp.accounts, sp.calls, sp.newest = append(sp.accounts, t.Account), sp.calls+t.Calls, cmp.Or(sp.newest, t)
}

func (sp *spell) String() string {
	return fmt.Sprintf("%s met this, the last at %s: %s.", several(int(sp.calls), "call"), when(sp.newest.Last), sp.newest.Detail)
}

// judgeCause tells of the accounts whose calls have met a cause, at one provider or at any.
// Those in skip have been told of.
func (s *signs) judgeCause(provider string, cause breaker.Cause, w wording, skip ...string) (found []finding) {
	var lasting, untried, fresh, over spell
	for _, t := range s.troubles {
		switch {
		case t.Cause != cause || !strings.HasPrefix(t.Account, provider) || slices.Contains(skip, t.Account):
		case !t.Ended && (cause == breaker.Rejected || s.now.Sub(t.Last) < calm):
			lasting.add(t)
		case !t.Ended:
			untried.add(t)
		case s.now.Sub(t.Last) < calm:
			fresh.add(t)
		default:
			over.add(t)
		}
	}
	tell := func(sp spell, t tone, summary, headline, since string) {
		if who, links := s.whose(sp.accounts, w.page); who != "" {
			found = append(found, finding{t, summary, fmt.Sprintf(headline, who), sp.String() + " " + since, links})
		}
	}
	tell(lasting, w.tone, w.summary, w.lasting, "None has gone well since. "+w.advice)
	was := strings.Replace(w.lasting, " is ", " was ", 1)
	tell(untried, warn, "Was "+strings.ToLower(w.summary), was, "It has not happened since, but no call has shown that it is over.")
	tell(fresh, warn, "Was "+strings.ToLower(w.summary), was+" moments ago", "A call has gone well since, so it may be over.")
	tell(over, good, "Recovered", w.over, "Calls have gone well since.")
	return found
}

func (s *signs) judgeLimits() []finding {
	return slices.Concat(
		s.judgeCause("", breaker.Limited, wording{
			warn, "Limiting calls", "Keyward's own rate limit is refusing calls for %s", "Keyward's own rate limit no longer refuses calls for %s",
			"The provider was not asked. Raise the account's rate, or PROVIDER_RATE, or have the client slow down.", "/provider",
		}),
		s.judgeCause("", breaker.Crowded, wording{
			warn, "Limiting calls", "Keyward's limit on calls at once is refusing calls for %s", "Keyward's limit on calls at once no longer refuses calls for %s",
			"Unless the provider is slow, raise the account's bulkhead, BULKHEAD_ACCOUNT or BULKHEAD_PROVIDER.", "/provider",
		}))
}

func (s *signs) judgeTokens() []finding {
	found := s.judgeCause("", breaker.Rejected, wording{
		bad, "Rejected", "The provider token of %s is rejected", "The provider token of %s is accepted again",
		"The provider itself is answering. Replace the token in the consumer's settings.", "",
	})
	switch rejected := slices.ContainsFunc(s.troubles, func(t breaker.Trouble) bool {
		return t.Cause == breaker.Rejected && s.now.Sub(t.Last) < breaker.Lately+time.Minute
	}); {
	case len(found) > 0 || s.recent.TokenErrors == 0:
		return found
	case rejected:
		return []finding{{good, "Recovered", "A rejected provider token is no longer in use", several(int(s.recent.TokenErrors), "request") + " failed with it " + lately + ".", nil}}
	}
	return []finding{{
		bad, "Unusable", "A consumer's provider token cannot be used",
		several(int(s.recent.TokenErrors), "request") + " failed " + lately + " before the provider was asked. ENCRYPTION_KEYS may lack the key that the token was stored under.",
		[]item{{Name: "See whose", Href: "/admin/requests?status=502"}},
	}}
}

func (s *signs) judgeProvider(status breaker.Status) (found []finding) {
	const paused = "writes are refused or queued, and reads get the last good list."
	name, prefix := capital(status.Provider), status.Provider+":"
	switch status.State {
	case breaker.Closed:
	case breaker.Held:
		return []finding{{warn, "Held by an admin", "An admin has stopped all calls to " + name,
			"For every account, " + paused + " Reset the breaker below to end the hold.", []item{{Name: "See who", Href: "/admin/events?type=breaker.held"}}}}
	default:
		return is(name, bad, "Not answering", "Its breaker has opened. For every account, "+paused+" The breaker closes once a trial call is answered.")
	}
	var held, open []string
	for _, a := range status.Accounts {
		if a.State == breaker.Held {
			held = append(held, a.Account)
		} else {
			open = append(open, a.Account)
		}
	}
	if who, links := s.whose(open, "/provider"); who != "" {
		found = append(found, finding{bad, "Failing", name + " is failing for " + who,
			"Their calls are paused: " + paused + " An account's breaker closes once a trial call is answered.", links})
	}
	if who, links := s.whose(held, "/provider"); who != "" {
		found = append(found, finding{warn, "Held for some", "An admin has stopped the calls to " + name + " for " + who,
			"Until the hold is ended on the consumer's Provider page, " + paused, links})
	}
	told := slices.Concat(held, open)
	return slices.Concat(found,
		s.judgeCause(prefix, breaker.Failing, wording{
			bad, "Failing", name + " is failing for %s", name + " has recovered for %s", "Other accounts may fail too when they next call.", "/provider",
		}, told...),
		s.judgeCause(prefix, breaker.Throttled, wording{
			warn, "Limiting calls", name + " is limiting the calls of %s", name + " no longer limits the calls of %s", "Lower the account's rate to stay under the provider's.", "/provider",
		}, told...),
		s.judgeCause(prefix, breaker.Slow, wording{
			warn, "Slow", name + " is slow for %s", name + " is no longer slow for %s", "Reads may get an older list meanwhile.", "/provider",
		}, told...))
}
