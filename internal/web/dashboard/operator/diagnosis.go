package operator

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"keyward/internal/consumer"
	"keyward/internal/observe/requestlog"
	"keyward/internal/platform/postgres"
	"keyward/internal/platform/redisconn"
	"keyward/internal/provider/breaker"
	"keyward/internal/provider/operation"
	"keyward/internal/web/dashboard/ui"
)

// tone is how a finding is coloured, and names a CSS class.
type tone string

const (
	good tone = "good"
	warn tone = "warn"
	bad  tone = "bad"
)

// calm is how long a part must have gone without a failure to have recovered.
// One that fails every other call has always just succeeded.
const calm = 10 * time.Second

// lately is breaker.Lately in words.
var lately = fmt.Sprintf("in the last %.0f minutes", breaker.Lately.Minutes())

// finding is something that is wrong, or that was if its tone is good.
type finding struct {
	Tone tone
	// Summary is for the card of its part.
	Summary  string
	Headline string
	Detail   string
	Links    []ui.Link
}

// partHealth is one card.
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

// signs is what a diagnosis is made from. While Postgres is down, it ends with the breakers.
type signs struct {
	now      time.Time
	db       postgres.State
	redis    redisconn.State
	breakers []breaker.Status

	// recent is the requests that were made lately, and routes the same by route.
	recent   requestlog.Sum
	routes   map[string]*requestlog.Sum
	troubles []breaker.Trouble
	// owners are the consumers of the accounts in breakers and troubles.
	owners   []consumer.Consumer
	backlog  []operation.Backlog
	setbacks []operation.Setback
	writers  ui.Names
}

func (s *signs) count(t *requestlog.Traffic) {
	if s.routes[t.Route] == nil {
		s.routes[t.Route] = &requestlog.Sum{}
	}
	s.routes[t.Route].Add(&t.Sum)
	s.recent.Add(&t.Sum)
}

func (s *signs) diagnose() diagnosis {
	var d diagnosis
	// known is what a card says of what only Postgres can tell.
	known := func(healthy string) string {
		if s.db == postgres.Down {
			return ""
		}
		return healthy
	}
	// Of findings that are equally bad, causes come before their effects.
	d.add("Keyward", "Serving", slices.Concat(s.judgeKeyward(), s.judgeLimits()))
	d.add("Postgres", "Up", s.judgePostgres())
	d.add("Redis", "Up", s.judgeRedis())
	for _, status := range s.breakers {
		d.add(ui.Capitalize(status.Provider), known("No failures"), s.judgeProvider(status))
	}
	d.add("Provider tokens", known("None rejected"), s.judgeTokens())
	d.add("Writes", known("None stuck"), s.judgeWrites())
	if slices.SortStableFunc(d.Findings, worstFirst); len(d.Findings) == 0 {
		d.Findings = []finding{{Tone: good, Headline: "Everything is healthy", Detail: "Both stores are up, no write is stuck, and nothing has failed " + lately + "."}}
	}
	return d
}

func worstFirst(a, b finding) int {
	order := []tone{bad, warn, good}
	return cmp.Compare(slices.Index(order, a.Tone), slices.Index(order, b.Tone))
}

func (d *diagnosis) add(name, healthy string, findings []finding) {
	part := partHealth{Name: name, Summary: healthy, Tone: good}
	if len(findings) > 0 {
		worst := slices.MinFunc(findings, worstFirst)
		part.Summary, part.Tone = worst.Summary, worst.Tone
	} else if healthy == "" {
		part.Summary, part.Tone = "Unknown", "grey"
	}
	d.Parts, d.Findings = append(d.Parts, part), append(d.Findings, findings...)
}

func clock(t time.Time) string { return t.UTC().Format("15:04:05 MST") }

// judgeErrors calls a part failing once it has failed one request in twenty.
func (s *signs) judgeErrors(part string, errors int64, last time.Time, mended bool, status string) []finding {
	if errors == 0 {
		return nil
	}
	f := finding{
		Tone: warn, Summary: "Failing at times", Links: []ui.Link{{Name: "See the requests", Href: "/admin/requests?status=" + status}},
		Detail: fmt.Sprintf("It failed %s of %s requests %s, the last at %s.", ui.Count(errors), ui.Count(s.recent.Requests), lately, clock(last)),
	}
	switch {
	case mended && s.now.Sub(last) >= calm:
		f.Tone, f.Summary, f.Headline = good, "Recovered", part+" has recovered"
	case errors*20 >= s.recent.Requests:
		f.Tone, f.Summary = bad, "Failing"
	}
	f.Headline = cmp.Or(f.Headline, part+" is "+strings.ToLower(f.Summary))
	return []finding{f}
}

func (s *signs) judgeKeyward() []finding {
	mended := true
	for _, route := range s.routes {
		mended = mended && (route.OwnErrors == 0 || route.ServedAt.After(route.OwnErrorAt))
	}
	return s.judgeErrors("Keyward", s.recent.OwnErrors, s.recent.OwnErrorAt, mended, "500")
}

func is(part string, t tone, summary, detail string) []finding {
	return []finding{{Tone: t, Summary: summary, Headline: part + " is " + strings.ToLower(summary), Detail: detail}}
}

func (s *signs) judgePostgres() []finding {
	switch s.db {
	case postgres.Down:
		return is("Postgres", bad, "Down", "Writes fail, and so do local licenses unless a standby answers for them. Cached lists are still served.")
	case postgres.Stalled:
		return is("Postgres", bad, "Unable to commit", "Its synchronous standby does not answer. Writes fail until the standby is back, "+
			"or is taken out of synchronous_standby_names. Reads and validation still work.")
	case postgres.ReadOnly:
		return is("Postgres", bad, "Read-only", "Writes fail until DATABASE_URL leads to a primary. Reads and validation still work.")
	default:
		found := s.judgeErrors("Postgres", s.recent.PostgresErrors, s.recent.PostgresErrorAt, true, "503")
		if len(found) > 0 && found[0].Tone != good {
			found[0].Tone, found[0].Summary, found[0].Headline = warn, "Failed moments ago", "Postgres failed moments ago, and is answering now"
		}
		return found
	}
}

func (s *signs) judgeRedis() []finding {
	const without = "Requests still work. Lists are marked stale, and each replica counts limits alone."
	switch s.redis {
	case redisconn.Usable:
		return nil
	case redisconn.Full:
		return is("Redis", warn, "Out of memory", "Raise its maxmemory, or let it evict keys. "+without)
	case redisconn.ReadOnly:
		return is("Redis", warn, "Read-only", "Point REDIS_URL at the primary. "+without)
	case redisconn.Cluster:
		return is("Redis", warn, "A cluster", "Redis Cluster is not supported: use a single server or Sentinel. "+without)
	default:
		return is("Redis", warn, "Down", without)
	}
}
