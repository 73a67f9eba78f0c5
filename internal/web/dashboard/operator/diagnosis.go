package operator

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"keyward/internal/consumer"
	"keyward/internal/event/webhook"
	"keyward/internal/mail"
	"keyward/internal/observe/requestlog"
	"keyward/internal/platform/postgres"
	"keyward/internal/platform/redisconn"
	"keyward/internal/provider/breaker"
	"keyward/internal/provider/drift"
	"keyward/internal/provider/operation"
	"keyward/internal/web/dashboard/ui"
)

// recoveryDelay is how long a part must go without a failure to count as recovered. Without it, a part that
// fails every other call would look recovered half of the time.
const recoveryDelay = 10 * time.Second

// lately is breaker.Lately in words.
var lately = fmt.Sprintf("in the last %.0f minutes", breaker.Lately.Minutes())

// partHealth is the card of one part of the system, such as Postgres or a provider.
type partHealth struct {
	Name, Summary string
	Tone          tone
}

// diagnosis answers "is it healthy, and if not, whose fault is it?".
type diagnosis struct {
	// Findings has the worst first, and is never empty.
	Findings []finding
	Parts    []partHealth
}

// signals holds the measurements that a diagnosis is made from. While Postgres is down, the fields after
// breakers are empty.
type signals struct {
	now      time.Time
	db       postgres.State
	redis    redisconn.State
	breakers []breaker.Status

	// recent sums the requests of the last breaker.Lately, and routes sums them for each route.
	recent   requestlog.Sum
	routes   map[string]*requestlog.Sum
	troubles []breaker.Trouble
	// owners are the consumers that breakers and troubles are about.
	owners []consumer.Consumer

	// syncing is false if SYNC_EVERY is 0.
	syncing      bool
	syncFailures []drift.Failure
	excesses     []drift.Excess

	backlog  []operation.Backlog
	setbacks []operation.Setback
	writers  ui.Names

	webhookFailures []webhook.Failure
	hasMailServer   bool
	mailTroubles    []mail.Trouble
}

func (s *signals) count(t *requestlog.Traffic) {
	if s.routes[t.Route] == nil {
		s.routes[t.Route] = &requestlog.Sum{}
	}
	s.routes[t.Route].Add(&t.Sum)
	s.recent.Add(&t.Sum)
}

func (s *signals) diagnose() diagnosis {
	var d diagnosis
	// Some cards depend on data in Postgres. While it is down, they have no summary and say "Unknown".
	known := func(healthy string) string {
		if s.db == postgres.Down {
			return ""
		}
		return healthy
	}
	// Of findings that are equally bad, causes come before their effects.
	d.add("Keyward", "Serving", slices.Concat(s.diagnoseKeyward(), s.diagnoseLimits()))
	d.add("Postgres", "Up", s.diagnosePostgres())
	d.add("Redis", "Up", s.diagnoseRedis())
	for _, status := range s.breakers {
		d.add(ui.Capitalize(status.Provider), known("No failures"), s.diagnoseProvider(status))
	}
	d.add("Provider tokens", known("None rejected"), s.diagnoseTokens())
	if s.syncing {
		d.add("Caps and drift", known("None over a cap"), s.diagnoseSyncs(d.Findings))
	}
	d.add("Writes", known("None stuck"), s.diagnoseWrites())
	d.add("Webhooks", known("No failures"), s.diagnoseWebhooks())
	if s.hasMailServer || len(s.mailTroubles) > 0 {
		d.add("Mail", known("No failures"), s.diagnoseMail())
	}
	slices.SortStableFunc(d.Findings, worstFirst)
	if len(d.Findings) == 0 {
		d.Findings = []finding{s.allQuiet()}
	}
	return d
}

// allQuiet is the finding when no part has one. Requests may still have failed, such as under a hold that
// has ended, or for a consumer that has since left its account.
func (s *signals) allQuiet() finding {
	if s.recent.Errors() == 0 {
		return finding{
			Tone: good, Headline: "Everything is healthy",
			Detail: "Both stores are up, no write is stuck, no webhook is failing, and no request has failed " + lately + ".",
		}
	}
	f := finding{
		Tone: warn, Headline: "Some requests have failed",
		Detail: fmt.Sprintf("%s of %s failed %s. No part is known to be failing now.", ui.Count(s.recent.Errors()), ui.Plural(int(s.recent.Requests), "request"), lately),
	}
	for _, status := range []string{"502", "503", "504"} {
		f.Links = append(f.Links, ui.Link{Name: "See the " + status + "s", Href: "/admin/requests?status=" + status})
	}
	return f
}

func (d *diagnosis) add(name, healthy string, findings []finding) {
	part := partHealth{Name: name, Summary: healthy, Tone: good}
	if len(findings) > 0 {
		worst := slices.MinFunc(findings, worstFirst)
		part.Summary = worst.Summary
		part.Tone = worst.Tone
	} else if healthy == "" {
		part.Summary = "Unknown"
		part.Tone = "grey"
	}
	d.Parts = append(d.Parts, part)
	d.Findings = append(d.Findings, findings...)
}

func timeOfDay(t time.Time) string { return t.UTC().Format("15:04:05 MST") }

// diagnoseErrors reports a part's recent errors. The part is failing if at least one request in twenty failed.
// It has recovered if it has served a request since, and recoveryDelay has passed.
func (s *signals) diagnoseErrors(part string, errors int64, last time.Time, servedSince bool, status string) []finding {
	if errors == 0 {
		return nil
	}
	f := finding{
		Tone: warn, Summary: "Failing at times", Links: []ui.Link{{Name: "See the requests", Href: "/admin/requests?status=" + status}},
		Detail: fmt.Sprintf("It failed %s of %s requests %s, the last at %s.", ui.Count(errors), ui.Count(s.recent.Requests), lately, timeOfDay(last)),
	}
	switch {
	case servedSince && s.now.Sub(last) >= recoveryDelay:
		f.Tone = good
		f.Summary = "Recovered"
		f.Headline = part + " has recovered"
	case errors*20 >= s.recent.Requests:
		f.Tone = bad
		f.Summary = "Failing"
	}
	f.Headline = cmp.Or(f.Headline, part+" is "+strings.ToLower(f.Summary))
	return []finding{f}
}

func (s *signals) diagnoseKeyward() []finding {
	servedSince := true
	for _, route := range s.routes {
		servedSince = servedSince && (route.OwnErrors == 0 || route.ServedAt.After(route.OwnErrorAt))
	}
	return s.diagnoseErrors("Keyward", s.recent.OwnErrors, s.recent.OwnErrorAt, servedSince, "500")
}

func stateFinding(part string, t tone, summary, detail string) []finding {
	return []finding{{Tone: t, Summary: summary, Headline: part + " is " + strings.ToLower(summary), Detail: detail}}
}

func (s *signals) diagnosePostgres() []finding {
	switch s.db {
	case postgres.Down:
		return stateFinding("Postgres", bad, "Down", "Writes fail, and so do local licenses unless a standby answers for them. Cached lists are still served.")
	case postgres.Stalled:
		return stateFinding("Postgres", bad, "Unable to commit", "Its synchronous standby does not answer. Writes fail until the standby is back, "+
			"or is taken out of synchronous_standby_names. Reads and validation still work.")
	case postgres.ReadOnly:
		return stateFinding("Postgres", bad, "Read-only", "Writes fail until DATABASE_URL leads to a primary. Reads and validation still work.")
	default:
		found := s.diagnoseErrors("Postgres", s.recent.PostgresErrors, s.recent.PostgresErrorAt, true, "503")
		if len(found) > 0 && found[0].Tone != good {
			found[0].Tone = warn
			found[0].Summary = "Failed moments ago"
			found[0].Headline = "Postgres failed moments ago, and is answering now"
		}
		return found
	}
}

func (s *signals) diagnoseRedis() []finding {
	const without = "Requests still work. Lists are marked stale, and each replica counts limits alone."
	switch s.redis {
	case redisconn.Usable:
		return nil
	case redisconn.Full:
		return stateFinding("Redis", warn, "Out of memory", "Raise its maxmemory, or let it evict keys. "+without)
	case redisconn.ReadOnly:
		return stateFinding("Redis", warn, "Read-only", "Point REDIS_URL at the primary. "+without)
	case redisconn.Cluster:
		return stateFinding("Redis", warn, "A cluster", "Redis Cluster is not supported: use a single server or Sentinel. "+without)
	default:
		return stateFinding("Redis", warn, "Down", without)
	}
}
