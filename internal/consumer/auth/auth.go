// Package auth admits requests. For a token that it has seen before, that takes
// no Postgres query and one Redis round trip, which charges the rate limit and
// confirms that the token has not changed. Without Redis, Postgres confirms that.
package auth

import (
	"context"
	"encoding/hex"
	"net/netip"
	"sync/atomic"
	"time"

	"keyward/internal/consumer"
	"keyward/internal/platform/batch"
	"keyward/internal/platform/memo"
	"keyward/internal/platform/ratelimit"
	"keyward/internal/platform/redisconn"
)

// maxTokens bounds the cache, at about 0.8 kB each.
const maxTokens = 125_000

// Settings tune an Authenticator.
type Settings struct {
	// Failures is how many invalid tokens an address may send in a minute.
	Failures int
	// RecheckEvery is how often Recheck is run.
	RecheckEvery time.Duration
	// Prefetch returns the keys of two Redis markers that are read in the same round trip as each
	// of a consumer's admissions.
	Prefetch func(consumer.Consumer) redisconn.PerMarker
}

// Authenticator checks tokens. It caches them, and confirms each cached token in Redis or Postgres
// before it is used.
type Authenticator struct {
	grants     consumer.Grants
	redis      *redisconn.Client
	limiter    *ratelimit.Limiter
	tokens     memo.Cache[*entry]
	admissions *batch.Batcher[*entry, reading]
	// confirmations ask Postgres while Redis cannot be asked.
	confirmations *batch.Batcher[*entry, bool]
	settings      Settings
	// failures limits the invalid tokens from each address. For an address past that limit, barred
	// holds the time when it may try again.
	failures ratelimit.Rule
	barred   memo.Cache[time.Time]
}

// entry is a cached token.
type entry struct {
	consumer.Grant
	hash consumer.Hash
	// marker is the token's marker in Redis as it was just before the grant was read. It is "" if
	// Redis was down.
	marker string
	// markerKey, rateKey and prefetchKeys are what the admission script reads.
	markerKey, rateKey string
	prefetchKeys       redisconn.PerMarker
	// used is when a request last came with the token, and recorded is when its use
	// was last written to Postgres. Both are readings of clock.
	used, recorded atomic.Int64
	// outdated is set once the token is known to have changed. The entry then admits nobody, but
	// stays in the cache as proof that the token is real and not a guess.
	outdated atomic.Bool
}

// New returns an Authenticator with an empty cache.
func New(grants consumer.Grants, redis *redisconn.Client, limiter *ratelimit.Limiter, settings Settings) *Authenticator {
	a := &Authenticator{
		grants: grants, redis: redis, limiter: limiter, settings: settings,
		tokens:   memo.New[*entry](maxTokens),
		failures: ratelimit.Rule{Limit: settings.Failures, Period: time.Minute},
		barred:   memo.New[time.Time](50_000),
	}
	a.admissions = batch.New(a.admitBatch)
	a.confirmations = batch.New(a.confirmBatch)
	return a
}

// Admit identifies the holder of a token, and charges its rate limit.
func (a *Authenticator) Admit(ctx context.Context, hash consumer.Hash, from netip.Addr) (Caller, error) {
	e, cached := a.tokens.Get(cacheKey(hash))
	if cached && !e.outdated.Load() && e.Check(time.Now()) == nil {
		switch seen, err := a.askRedis(ctx, e); {
		case err == nil && seen.unchanged:
			return e.caller(seen), nil
		case err != nil && a.askPostgres(ctx, e):
			return e.caller(a.admitLocally(e)), nil
		}
	}
	e, err := a.signIn(ctx, hash, from, cached)
	if err != nil {
		return Caller{}, err
	}
	// The grant was just read from Postgres, so it is good even if its marker has changed again.
	// Redis is only asked to charge the rate limit.
	seen, err := a.askRedis(ctx, e)
	if err != nil || !seen.unchanged {
		seen = a.admitLocally(e)
	}
	return e.caller(seen), nil
}

func (a *Authenticator) admitLocally(e *entry) admission {
	return admission{quota: a.limiter.TakeLocally(e.Consumer.ID, e.rule())}
}

func (e *entry) caller(seen admission) Caller {
	e.used.Store(clock())
	return Caller{Grant: &e.Grant, Quota: seen.quota}
}

func (e *entry) rule() ratelimit.Rule {
	return ratelimit.Rule{Limit: e.Consumer.RateLimit, Period: time.Minute}
}

func cacheKey(hash consumer.Hash) string { return string(hash[:]) }

func markerKey(hash consumer.Hash) string { return "kw:token:" + hex.EncodeToString(hash[:16]) }

var start = time.Now()

// clock is the monotonic clock as a number that fits an atomic.
func clock() int64 { return int64(time.Since(start)) }
