package operator

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"keyward/internal/consumer"
	"keyward/internal/provider/breaker"
	"keyward/internal/web/dashboard/ui"
)

// ownersOf returns the consumers of an account. There are none once its provider token has been replaced.
func (s *signals) ownersOf(account string) (owners []consumer.Consumer) {
	for _, c := range s.owners {
		if c.Account.ID == account {
			owners = append(owners, c)
		}
	}
	return owners
}

// accountsWith returns the accounts that have met a cause, and have had no call go well since.
func (s *signals) accountsWith(cause breaker.Cause) (accounts []string) {
	for _, t := range s.troubles {
		if t.Cause == cause && !t.Ended {
			accounts = append(accounts, t.Account)
		}
	}
	return accounts
}

func describeTrouble(t breaker.Trouble) string {
	return fmt.Sprintf("%s (%s, the last at %s)", t.Detail, ui.Plural(int(t.Calls), "call"), ui.Timestamp(t.Last))
}

// wording holds the texts for one cause of trouble. In a headline, %s stands for the names of the consumers.
type wording struct {
	tone    tone
	summary string
	// state is the badge of each consumer.
	state string
	// ongoing is the headline until a call succeeds, and recovered is the headline after that.
	ongoing, recovered string
	advice             string
	// page is the consumer's page on which the cause can be fixed.
	page string
}

// diagnoseCause reports the accounts whose calls failed for a cause. An empty provider means every provider.
// The accounts in skip have been reported already.
func (s *signals) diagnoseCause(provider string, cause breaker.Cause, w wording, skip ...string) []finding {
	waiting := s.accountsWith(breaker.Waiting)
	// Sort the consumers into four phases: still happening, quiet but with no successful
	// call since, ended moments ago, and ended for longer than recoveryDelay.
	var ongoing, unconfirmed, justEnded, recovered []affected
	for _, t := range s.troubles {
		if t.Cause != cause || !strings.HasPrefix(t.Account, provider) || slices.Contains(skip, t.Account) {
			continue
		}
		phase, state := &recovered, "recovered"
		switch fresh := s.now.Sub(t.Last) < recoveryDelay; {
		case !t.Ended && (fresh || cause == breaker.Rejected || slices.Contains(waiting, t.Account)):
			phase, state = &ongoing, w.state
		case !t.Ended:
			phase, state = &unconfirmed, "was "+w.state
		case fresh:
			phase, state = &justEnded, "was "+w.state
		}
		for _, c := range s.ownersOf(t.Account) {
			*phase = append(*phase, affected{ConsumerID: c.ID, Name: c.Name, State: state, Cause: describeTrouble(t), page: w.page})
		}
	}
	was := strings.Replace(w.ongoing, " is ", " was ", 1)
	summary := "Was " + strings.ToLower(w.summary)
	return slices.Concat(
		finding{Tone: w.tone, Summary: w.summary, Headline: w.ongoing, Detail: "No call has gone well since. " + w.advice}.about(ongoing),
		finding{Tone: warn, Summary: summary, Headline: was, Detail: "It has not happened since, but no call has shown that it is over."}.about(unconfirmed),
		finding{Tone: warn, Summary: summary, Headline: was + " moments ago", Detail: "A call has gone well since, so it may be over."}.about(justEnded),
		finding{Tone: good, Summary: "Recovered", Headline: w.recovered, Detail: "Calls have gone well since."}.about(recovered))
}

func (s *signals) diagnoseLimits() []finding {
	return slices.Concat(
		s.diagnoseCause("", breaker.Limited, wording{
			tone:      warn,
			summary:   "Limiting calls",
			state:     "rate limited",
			ongoing:   "Keyward's own rate limit is refusing calls for %s",
			recovered: "Keyward's own rate limit no longer refuses calls for %s",
			advice:    "The provider was not asked. Raise the account's rate, or PROVIDER_RATE, or have the client slow down.",
			page:      "/provider",
		}),
		s.diagnoseCause("", breaker.Crowded, wording{
			tone:      warn,
			summary:   "Limiting calls",
			state:     "making too many calls at once",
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
		state:     "token rejected",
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

func (s *signals) diagnoseProvider(status breaker.Status) []finding {
	if found := s.diagnoseProviderBreaker(status); found != nil {
		return found
	}
	name := ui.Capitalize(status.Provider)
	prefix := status.Provider + ":"
	found, reported := s.diagnoseAccountBreakers(status)
	return slices.Concat(found,
		s.diagnoseCause(prefix, breaker.Failing, wording{
			tone:      bad,
			summary:   "Failing",
			state:     "failing",
			ongoing:   name + " is failing for %s",
			recovered: name + " has recovered for %s",
			advice:    "Other accounts may fail too when they next call.",
			page:      "/provider",
		}, reported...),
		s.diagnoseCause(prefix, breaker.Waiting, wording{
			tone:    warn,
			summary: "Hanging",
			state:   "hanging",
			ongoing: name + " is hanging for %s",
			advice:  "Reads may fail or get an older list meanwhile.",
			page:    "/provider",
		}, slices.Concat(reported, s.accountsWith(breaker.Failing))...),
		s.diagnoseCause(prefix, breaker.Throttled, wording{
			tone:      warn,
			summary:   "Limiting calls",
			state:     "throttled",
			ongoing:   name + " is limiting the calls of %s",
			recovered: name + " no longer limits the calls of %s",
			advice:    "Lower the account's rate to stay under the provider's.",
			page:      "/provider",
		}, reported...),
		s.diagnoseCause(prefix, breaker.Slow, wording{
			tone:      warn,
			summary:   "Slow",
			state:     "slow",
			ongoing:   name + " is slow for %s",
			recovered: name + " is no longer slow for %s",
			advice:    "Reads may get an older list meanwhile.",
			page:      "/provider",
		}, reported...))
}
