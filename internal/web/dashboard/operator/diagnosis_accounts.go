package operator

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"keyward/internal/platform/postgres"
	"keyward/internal/provider/breaker"
	"keyward/internal/web/dashboard/ui"
)

// maxNamed bounds the consumers that a finding names.
const maxNamed = 5

// whose names the consumers of some accounts, and links to a page of each. It is ""
// if they have none, as after a token was replaced.
func (s *signs) whose(accounts []string, page string) (who string, links []ui.Link) {
	if s.db == postgres.Down && len(accounts) > 0 {
		return ui.Plural(len(accounts), "account"), nil
	}
	var all []string
	for _, c := range s.owners {
		if slices.Contains(accounts, c.Account.ID) {
			if all = append(all, c.Name); len(links) < maxNamed {
				links = append(links, ui.Link{Name: "Open " + c.Name, Href: ui.BaseOf(c.ID) + page})
			}
		}
	}
	if len(all) > 2 {
		return ui.Plural(len(all), "consumer"), links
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
	return fmt.Sprintf("%s met this, the last at %s: %s.", ui.Plural(int(sp.calls), "call"), ui.Timestamp(sp.newest.Last), sp.newest.Detail)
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
			found = append(found, finding{
				Tone:     t,
				Summary:  summary,
				Headline: fmt.Sprintf(headline, who),
				Detail:   sp.String() + " " + since,
				Links:    links,
			})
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
			tone:    warn,
			summary: "Limiting calls",
			lasting: "Keyward's own rate limit is refusing calls for %s",
			over:    "Keyward's own rate limit no longer refuses calls for %s",
			advice:  "The provider was not asked. Raise the account's rate, or PROVIDER_RATE, or have the client slow down.",
			page:    "/provider",
		}),
		s.judgeCause("", breaker.Crowded, wording{
			tone:    warn,
			summary: "Limiting calls",
			lasting: "Keyward's limit on calls at once is refusing calls for %s",
			over:    "Keyward's limit on calls at once no longer refuses calls for %s",
			advice:  "Unless the provider is slow, raise the account's bulkhead, BULKHEAD_ACCOUNT or BULKHEAD_PROVIDER.",
			page:    "/provider",
		}))
}

func (s *signs) judgeTokens() []finding {
	found := s.judgeCause("", breaker.Rejected, wording{
		tone:    bad,
		summary: "Rejected",
		lasting: "The provider token of %s is rejected",
		over:    "The provider token of %s is accepted again",
		advice:  "The provider itself is answering. Replace the token in the consumer's settings.",
		page:    "",
	})
	switch rejected := slices.ContainsFunc(s.troubles, func(t breaker.Trouble) bool {
		return t.Cause == breaker.Rejected && s.now.Sub(t.Last) < breaker.Lately+time.Minute
	}); {
	case len(found) > 0 || s.recent.TokenErrors == 0:
		return found
	case rejected:
		return []finding{{
			Tone:     good,
			Summary:  "Recovered",
			Headline: "A rejected provider token is no longer in use",
			Detail:   ui.Plural(int(s.recent.TokenErrors), "request") + " failed with it " + lately + ".",
			Links:    nil,
		}}
	}
	return []finding{{
		Tone:     bad,
		Summary:  "Unusable",
		Headline: "A consumer's provider token cannot be used",
		Detail:   ui.Plural(int(s.recent.TokenErrors), "request") + " failed " + lately + " before the provider was asked. ENCRYPTION_KEYS may lack the key that the token was stored under.",
		Links:    []ui.Link{{Name: "See whose", Href: "/admin/requests?status=502"}},
	}}
}

func (s *signs) judgeProvider(status breaker.Status) (found []finding) {
	const paused = "writes are refused or queued, and reads get the last good list."
	name, prefix := ui.Capitalize(status.Provider), status.Provider+":"
	switch status.State {
	case breaker.Closed:
	case breaker.Held:
		return []finding{{
			Tone:     warn,
			Summary:  "Held by an admin",
			Headline: "An admin has stopped all calls to " + name,
			Detail:   "For every account, " + paused + " Reset the breaker below to end the hold.",
			Links:    []ui.Link{{Name: "See who", Href: "/admin/events?type=breaker.held"}},
		}}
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
		found = append(found, finding{
			Tone:     bad,
			Summary:  "Failing",
			Headline: name + " is failing for " + who,
			Detail:   "Their calls are paused: " + paused + " An account's breaker closes once a trial call is answered.",
			Links:    links,
		})
	}
	if who, links := s.whose(held, "/provider"); who != "" {
		found = append(found, finding{
			Tone:     warn,
			Summary:  "Held for some",
			Headline: "An admin has stopped the calls to " + name + " for " + who,
			Detail:   "Until the hold is ended on the consumer's Provider page, " + paused,
			Links:    links,
		})
	}
	told := slices.Concat(held, open)
	return slices.Concat(found,
		s.judgeCause(prefix, breaker.Failing, wording{
			tone:    bad,
			summary: "Failing",
			lasting: name + " is failing for %s",
			over:    name + " has recovered for %s",
			advice:  "Other accounts may fail too when they next call.",
			page:    "/provider",
		}, told...),
		s.judgeCause(prefix, breaker.Throttled, wording{
			tone:    warn,
			summary: "Limiting calls",
			lasting: name + " is limiting the calls of %s",
			over:    name + " no longer limits the calls of %s",
			advice:  "Lower the account's rate to stay under the provider's.",
			page:    "/provider",
		}, told...),
		s.judgeCause(prefix, breaker.Slow, wording{
			tone:    warn,
			summary: "Slow",
			lasting: name + " is slow for %s",
			over:    name + " is no longer slow for %s",
			advice:  "Reads may get an older list meanwhile.",
			page:    "/provider",
		}, told...))
}
