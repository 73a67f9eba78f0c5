package dashboard

import (
	"fmt"
	"slices"
	"strings"

	"keyward/internal/observe/requestlog"
	"keyward/internal/platform/postgres"
	"keyward/internal/platform/redisconn"
	"keyward/internal/provider/breaker"
)

// tone is how a finding is coloured, and names a CSS class.
type tone string

const (
	good tone = "good"
	warn tone = "warn"
	bad  tone = "bad"
)

// finding is the health of one part.
type finding struct {
	Part string
	Tone tone
	// Summary completes "Part is".
	Summary string
	Detail  string
}

// diagnosis answers "is it healthy, and if not, whose fault is it?".
type diagnosis struct {
	Tone     tone
	Headline string
	Detail   string
	Parts    []finding
}

func diagnose(db postgres.State, redis redisconn.State, recent *requestlog.Sum, breakers []breaker.Status) diagnosis {
	d := diagnosis{Tone: good, Headline: "Everything is healthy", Detail: "Keyward, its stores and its providers are all answering."}
	d.Parts = []finding{judgeErrors("Keyward", recent.OwnErrors, recent, "Serving"), judgePostgres(db, recent), judgeRedis(redis)}
	for _, status := range breakers {
		d.Parts = append(d.Parts, judgeProvider(status, recent))
	}
	for _, worst := range []tone{bad, warn} {
		if i := slices.IndexFunc(d.Parts, func(f finding) bool { return f.Tone == worst }); i >= 0 {
			f := d.Parts[i]
			d.Tone, d.Headline, d.Detail = worst, f.Part+" is "+strings.ToLower(f.Summary), f.Detail
			break
		}
	}
	return d
}

// judgeErrors calls a part failing once it has failed one request in twenty.
func judgeErrors(part string, errors int64, recent *requestlog.Sum, healthy string) finding {
	if errors == 0 {
		return finding{part, good, healthy, fmt.Sprintf("No errors in the last %d minutes.", lately)}
	}
	f := finding{part, warn, "Failing at times", fmt.Sprintf("%s of %s requests failed in the last %d minutes.", count(errors), count(recent.Requests), lately)}
	if errors*20 >= recent.Requests {
		f.Tone, f.Summary = bad, "Failing"
	}
	return f
}

func judgePostgres(state postgres.State, recent *requestlog.Sum) finding {
	switch state {
	case postgres.Down:
		return finding{"Postgres", bad, "Down", "Writes and local licenses fail. Cached lists are still served."}
	case postgres.ReadOnly:
		return finding{"Postgres", bad, "Read-only", "Writes fail until DATABASE_URL leads to a primary. Reads and validation still work."}
	default:
		return judgeErrors("Postgres", recent.PostgresErrors, recent, "Up")
	}
}

func judgeRedis(state redisconn.State) finding {
	const without = "Requests still work. Lists are marked stale, and each replica counts limits alone."
	switch state {
	case redisconn.Usable:
		return finding{"Redis", good, "Up", "Caches and limits are shared."}
	case redisconn.Full:
		return finding{"Redis", warn, "Out of memory", "Raise its maxmemory, or let it evict keys. " + without}
	case redisconn.ReadOnly:
		return finding{"Redis", warn, "Read-only", "Point REDIS_URL at the primary. " + without}
	case redisconn.Cluster:
		return finding{"Redis", warn, "A cluster", "Redis Cluster is not supported: use a single server or Sentinel. " + without}
	default:
		return finding{"Redis", warn, "Down", without}
	}
}

func judgeProvider(status breaker.Status, recent *requestlog.Sum) finding {
	const paused = "Writes are refused or queued, and reads get the last good list."
	part := capital(status.Provider)
	f := judgeErrors(part, recent.ProviderErrors, recent, "Answering")
	switch {
	case status.State == breaker.Held:
		return finding{part, warn, "Held by an admin", paused}
	case status.State != breaker.Closed:
		return finding{part, bad, "Not answering", "Its breaker has opened. " + paused}
	case len(status.Accounts) > 0:
		return finding{part, bad, "Failing for some accounts", "Their breakers have opened, so their calls are paused. Other accounts are not affected."}
	case f.Tone == good && recent.CacheStale > 0:
		return finding{part, warn, "Slow or failing", fmt.Sprintf("%s reads got an old list in the last %d minutes.", count(recent.CacheStale), lately)}
	}
	return f
}
