// Package ratelimit limits the rate of calls across replicas with leaky buckets. Each call raises a
// bucket's level by one, and the level drains at a steady rate. Unlike a fixed window, a bucket
// does not allow a double burst where two windows meet.
package ratelimit

import (
	"context"
	"math"
	"net/netip"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"keyward/internal/fault"
	"keyward/internal/platform/batch"
	"keyward/internal/platform/memo"
	"keyward/internal/platform/redisconn"
)

// Rule allows a burst of Limit calls, and then Limit calls in each Period.
type Rule struct {
	Limit  int
	Period time.Duration
	// Queue is how long a call over the limit may be delayed instead of being refused.
	Queue time.Duration
}

// Result is the decision about one call.
type Result struct {
	Allowed   bool
	Limit     int
	Remaining int
	// Wait is how long an allowed call must wait before it goes ahead. For a refused call, it is
	// the time until the bucket has drained enough to take a call without delay.
	Wait time.Duration
	// Reset is the time until the whole limit is available again.
	Reset time.Duration
}

// Err returns a RateLimited error if the call was refused, and nil otherwise. Its message assumes
// that the rule's Period is one minute.
func (r Result) Err() error {
	if r.Allowed {
		return nil
	}
	return fault.New(fault.RateLimited, "the limit of %d requests a minute is used up", r.Limit).After(r.Wait)
}

// capacity is the limit plus the calls that may queue.
func (r Rule) capacity() float64 {
	return float64(r.Limit) * (1 + float64(r.Queue)/float64(r.Period))
}

// ResultAt returns the decision about a call that arrives when the bucket holds level calls.
func (r Rule) ResultAt(level float64) Result {
	drain := func(calls float64) time.Duration {
		return time.Duration(math.Ceil(max(0, calls) * float64(r.Period) / float64(r.Limit)))
	}
	limit := float64(r.Limit)
	res := Result{Limit: r.Limit, Allowed: level+1 <= r.capacity()}
	level = min(level, r.capacity())
	res.Wait = drain(level + 1 - limit)
	if res.Allowed {
		level++
	}
	res.Remaining = int(max(0, limit-level))
	res.Reset = drain(level)
	return res
}

// Lua defines the function fill(key, limit, period, capacity, calls), for Redis scripts that apply
// a rate limit along with their other work. fill adds as many of the calls to the bucket as fit,
// and returns the bucket's previous level as a string. The period is in microseconds. Only Redis's
// clock is used, so the replicas' clocks need not agree.
const Lua = `
local time = redis.call('TIME')
local now = time[1] * 1e6 + time[2]
local function fill(key, limit, period, capacity, calls)
  local level, stored = 0, redis.call('GET', key)
  if stored then
    local was, at = string.match(stored, '(%S+) (%S+)')
    level = math.max(0, math.min(was + 0, capacity + 0) - math.max(0, now - at) * limit / period)
  end
  local fits = math.min(calls + 0, math.floor(capacity - level))
  if fits > 0 then
    local life = math.ceil((level + fits) * period / limit / 1000) + 1000
    redis.call('SET', key, string.format('%.6f %.0f', level + fits, now), 'PX', string.format('%.0f', life))
  end
  return string.format('%.9f', level)
end
`

var fillAll = redis.NewScript(Lua + `
local levels = {}
for i, key in ipairs(KEYS) do levels[i] = fill(key, unpack(ARGV, 4 * i - 3, 4 * i)) end
return levels`)

// Key returns the Redis key of a bucket.
func Key(name string) string { return "kw:rate:" + name }

// Client returns the name under which an IP address is rate limited. An IPv6 client usually
// controls a whole /64, so all addresses in a /64 share a name.
func Client(addr netip.Addr) string {
	addr = addr.Unmap()
	if addr.Is6() {
		return netip.PrefixFrom(addr, 64).Masked().String()
	}
	return addr.String()
}

// Limiter counts in Redis, and on this replica alone while Redis is down.
type Limiter struct {
	redis    *redisconn.Client
	shared   *batch.Batcher[bucketKey, float64]
	local    memo.Cache[*bucket]
	attempts *batch.Batcher[Attempt, attemptResult]
	wrong    memo.Cache[*wrongSecrets]
	ledger   *ledger
}

type bucketKey struct {
	name string
	Rule
}

type bucket struct {
	mu    sync.Mutex
	level float64
	at    time.Time
}

// New returns a Limiter.
func New(redis *redisconn.Client) *Limiter {
	l := &Limiter{redis: redis, local: memo.New[*bucket](50_000), wrong: memo.New[*wrongSecrets](maxLocalWrong), ledger: newLedger()}
	l.shared = batch.New(l.fill)
	l.attempts = batch.New(l.tryBatch)
	return l
}

// Take counts one call against the named bucket.
func (l *Limiter) Take(ctx context.Context, name string, r Rule) Result {
	level, ahead, err := l.shared.Do(ctx, bucketKey{name, r})
	if err != nil {
		return l.TakeLocally(name, r)
	}
	return r.ResultAt(level + float64(ahead))
}

func (l *Limiter) fill(ctx context.Context, buckets []batch.Entry[bucketKey]) ([]float64, error) {
	keys := make([]string, len(buckets))
	args := make([]any, 0, 4*len(buckets))
	for i, b := range buckets {
		keys[i] = Key(b.Key.name)
		args = append(args, b.Key.Limit, b.Key.Period.Microseconds(), b.Key.capacity(), b.Count)
	}
	return fillAll.Run(ctx, l.redis, keys, args...).Float64Slice()
}

// TakeLocally is like Take, but counts only this replica's calls and does not use Redis.
func (l *Limiter) TakeLocally(name string, r Rule) Result {
	b := l.local.GetOrSet(name, &bucket{}, 1)
	b.mu.Lock()
	defer b.mu.Unlock()
	now := time.Now()
	b.level = max(0, min(b.level, r.capacity())-float64(now.Sub(b.at))*float64(r.Limit)/float64(r.Period))
	b.at = now
	res := r.ResultAt(b.level)
	if res.Allowed {
		b.level++
	}
	return res
}
