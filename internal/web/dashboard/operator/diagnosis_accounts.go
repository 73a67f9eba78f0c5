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

// ownerNames names the consumers of some accounts, and links to the given page of each. The name is "" if no
// consumer uses the accounts, as happens after a provider token is replaced.
func (s *signals) ownerNames(accounts []string, page string) (who string, links []ui.Link) {
	if s.db == postgres.Down && len(accounts) > 0 {
		return ui.Plural(len(accounts), "account"), nil
	}
	var all []string
	for _, c := range s.owners {
		if slices.Contains(accounts, c.Account.ID) {
			all = append(all, c.Name)
			if len(links) < maxNamed {
				links = append(links, ui.Link{Name: "Open " + c.Name, Href: ui.BaseOf(c.ID) + page})
			}
		}
	}
	if len(all) > 2 {
		return ui.Plural(len(all), "consumer"), links
	}
	return strings.Join(all, " and "), links
}

// wording holds the texts for one cause of trouble. In a headline, %s stands for the names of the consumers.
type wording struct {
	tone    tone
	summary string
	// ongoing is the headline until a call succeeds, and recovered is the headline after that.
	ongoing, recovered string
	advice             string
	// page is the consumer's page on which the cause can be fixed.
	page string
}

// troubleGroup collects the troubles that have the same cause and are in the same phase.
type troubleGroup struct {
	accounts []string
	calls    int64
	// newest has the time and the error of the last call.
	newest breaker.Trouble
}

func (group *troubleGroup) add(t breaker.Trouble) {
	group.accounts = append(group.accounts, t.Account)
	group.calls += t.Calls
	group.newest = cmp.Or(group.newest, t)
}

func (group *troubleGroup) String() string {
	return fmt.Sprintf("%s met this, the last at %s: %s.", ui.Plural(int(group.calls), "call"), ui.Timestamp(group.newest.Last), group.newest.Detail)
}

// diagnoseCause reports the accounts whose calls failed for a cause. An empty provider means every provider.
// The accounts in skip have been reported already.
func (s *signals) diagnoseCause(provider string, cause breaker.Cause, w wording, skip ...string) (found []finding) {
	// Sort the troubles into four phases: still happening, quiet but with no successful
	// call since, ended moments ago, and ended for longer than recoveryDelay.
	var ongoing, unconfirmed, justEnded, recovered troubleGroup
	for _, t := range s.troubles {
		switch {
		case t.Cause != cause || !strings.HasPrefix(t.Account, provider) || slices.Contains(skip, t.Account):
		case !t.Ended && (cause == breaker.Rejected || s.now.Sub(t.Last) < recoveryDelay):
			ongoing.add(t)
		case !t.Ended:
			unconfirmed.add(t)
		case s.now.Sub(t.Last) < recoveryDelay:
			justEnded.add(t)
		default:
			recovered.add(t)
		}
	}
	report := func(group troubleGroup, t tone, summary, headline, since string) {
		if who, links := s.ownerNames(group.accounts, w.page); who != "" {
			found = append(found, finding{
				Tone:     t,
				Summary:  summary,
				Headline: fmt.Sprintf(headline, who),
				Detail:   group.String() + " " + since,
				Links:    links,
			})
		}
	}
	report(ongoing, w.tone, w.summary, w.ongoing, "None has gone well since. "+w.advice)
	was := strings.Replace(w.ongoing, " is ", " was ", 1)
	report(unconfirmed, warn, "Was "+strings.ToLower(w.summary), was, "It has not happened since, but no call has shown that it is over.")
	report(justEnded, warn, "Was "+strings.ToLower(w.summary), was+" moments ago", "A call has gone well since, so it may be over.")
	report(recovered, good, "Recovered", w.recovered, "Calls have gone well since.")
	return found
}

func (s *signals) diagnoseLimits() []finding {
	return slices.Concat(
		s.diagnoseCause("", breaker.Limited, wording{
			tone:      warn,
			summary:   "Limiting calls",
			ongoing:   "Keyward's own rate limit is refusing calls for %s",
			recovered: "Keyward's own rate limit no longer refuses calls for %s",
			advice:    "The provider was not asked. Raise the account's rate, or PROVIDER_RATE, or have the client slow down.",
			page:      "/provider",
		}),
		s.diagnoseCause("", breaker.Crowded, wording{
			tone:      warn,
			summary:   "Limiting calls",
			ongoing:   "Keyward's limit on calls at once is refusing calls for %s",
			recovered: "Keyward's limit on calls at once no longer refuses calls for %s",
			advice:    "Unless the provider is slow, raise the account's bulkhead, BULKHEAD_ACCOUNT or BULKHEAD_PROVIDER.",
			page:      "/provider",
		}))
}

func (s *signals) diagnoseTokens() []finding {
	found := s.diagnoseCause("", breaker.Rejected, wording{
		tone:      bad,
		summary:   "Rejected",
		ongoing:   "The provider token of %s is rejected",
		recovered: "The provider token of %s is accepted again",
		advice:    "The provider itself is answering. Replace the token in the consumer's settings.",
		page:      "",
	})
	rejected := slices.ContainsFunc(s.troubles, func(t breaker.Trouble) bool {
		return t.Cause == breaker.Rejected && s.now.Sub(t.Last) < breaker.Lately+time.Minute
	})
	switch {
	case len(found) > 0 || s.recent.TokenErrors == 0:
		return found
	case rejected:
		return []finding{{
			Tone:     good,
			Summary:  "Recovered",
			Headline: "A rejected provider token is no longer in use",
			Detail:   ui.Plural(int(s.recent.TokenErrors), "request") + " failed with it " + lately + ".",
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

func (s *signals) diagnoseProvider(status breaker.Status) (found []finding) {
	const paused = "writes are refused or queued, and reads get the last good list."
	name := ui.Capitalize(status.Provider)
	prefix := status.Provider + ":"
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
		return stateFinding(name, bad, "Not answering", "Its breaker has opened. For every account, "+paused+" The breaker closes once a trial call is answered.")
	}
	var held, open []string
	for _, a := range status.Accounts {
		if a.State == breaker.Held {
			held = append(held, a.Account)
		} else {
			open = append(open, a.Account)
		}
	}
	if who, links := s.ownerNames(open, "/provider"); who != "" {
		found = append(found, finding{
			Tone:     bad,
			Summary:  "Failing",
			Headline: name + " is failing for " + who,
			Detail:   "Their calls are paused: " + paused + " An account's breaker closes once a trial call is answered.",
			Links:    links,
		})
	}
	if who, links := s.ownerNames(held, "/provider"); who != "" {
		found = append(found, finding{
			Tone:     warn,
			Summary:  "Held for some",
			Headline: "An admin has stopped the calls to " + name + " for " + who,
			Detail:   "Until the hold is ended on the consumer's Provider page, " + paused,
			Links:    links,
		})
	}
	reported := slices.Concat(held, open)
	return slices.Concat(found,
		s.diagnoseCause(prefix, breaker.Failing, wording{
			tone:      bad,
			summary:   "Failing",
			ongoing:   name + " is failing for %s",
			recovered: name + " has recovered for %s",
			advice:    "Other accounts may fail too when they next call.",
			page:      "/provider",
		}, reported...),
		s.diagnoseCause(prefix, breaker.Throttled, wording{
			tone:      warn,
			summary:   "Limiting calls",
			ongoing:   name + " is limiting the calls of %s",
			recovered: name + " no longer limits the calls of %s",
			advice:    "Lower the account's rate to stay under the provider's.",
			page:      "/provider",
		}, reported...),
		s.diagnoseCause(prefix, breaker.Slow, wording{
			tone:      warn,
			summary:   "Slow",
			ongoing:   name + " is slow for %s",
			recovered: name + " is no longer slow for %s",
			advice:    "Reads may get an older list meanwhile.",
			page:      "/provider",
		}, reported...))
}
