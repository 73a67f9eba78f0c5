package ratelimit

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"keyward/internal/platform/batch"
)

// guessWindow is how long a wrong secret counts against its client.
const guessWindow = time.Minute

// Attempt is a call that came with a secret, such as a license key.
type Attempt struct {
	// Client is who made the call, and MaxWrong is how many different wrong secrets it may try in a minute.
	Client   string
	MaxWrong int
	// Wrong identifies the secret if it was wrong, and is "" if it was right.
	Wrong string
	// Bucket and Rule are the rate limit that the call counts against.
	Bucket string
	Rule   Rule
	// owed is how many earlier calls were allowed on credit, and are reported with this one.
	owed int
}

// attemptResult has either the time for which the client is barred, or the level of the call's bucket.
type attemptResult struct {
	barredFor time.Duration
	level     float64
}

// Try counts an attempt. Repeating one wrong secret does not bar a client, but trying MaxWrong different
// ones does. A barred client gets the same result for a right secret as for a wrong one, so it learns nothing.
func (l *Limiter) Try(ctx context.Context, a Attempt) (r Result, barred bool) {
	owed, onCredit := l.ledger.borrow(a, time.Now())
	if onCredit {
		return a.Rule.ResultAt(float64(owed)), false
	}
	a.owed = owed
	counted, ahead, err := l.attempts.Do(ctx, a)
	if err != nil {
		counted.barredFor = l.tryLocally(a)
	}
	switch {
	case counted.barredFor > 0:
		return Result{Limit: a.MaxWrong, Wait: counted.barredFor, Reset: counted.barredFor}, true
	case err != nil:
		return l.TakeLocally(a.Bucket, a.Rule), false
	}
	return a.Rule.ResultAt(counted.level + float64(a.owed+ahead)), false
}

// tryAll takes two keys for each attempt: the client's wrong secrets, scored by when each was first tried, and
// the call's bucket. It returns for each the bucket's level or, as a negative number, the microseconds of a bar.
var tryAll = redis.NewScript(Lua + `
local window, results = ARGV[1] + 0, {}
for i = 1, #KEYS / 2 do
  local wrongs, at = KEYS[2 * i - 1], 6 * i - 4
  local most, wrong = ARGV[at] + 0, ARGV[at + 1]
  local count = redis.call('ZCARD', wrongs)
  if count > 0 then count = count - redis.call('ZREMRANGEBYSCORE', wrongs, 0, string.format('%.0f', now - window)) end
  if count >= most then
    local oldest = redis.call('ZRANGE', wrongs, 0, 0, 'WITHSCORES')[2]
    results[i] = string.format('%.0f', now - window - oldest)
  else
    if wrong ~= '' and redis.call('ZADD', wrongs, 'NX', string.format('%.0f', now), wrong) == 1 then
      redis.call('PEXPIRE', wrongs, string.format('%.0f', window / 1000))
    end
    results[i] = fill(KEYS[2 * i], unpack(ARGV, at + 2, at + 5))
  end
end
return results`)

func (l *Limiter) tryBatch(ctx context.Context, attempts []batch.Entry[Attempt]) ([]attemptResult, error) {
	keys := make([]string, 0, 2*len(attempts))
	args := append(make([]any, 0, 1+6*len(attempts)), guessWindow.Microseconds())
	for _, entry := range attempts {
		a := entry.Key
		keys = append(keys, "kw:wrong:"+a.Client, Key(a.Bucket))
		args = append(args, a.MaxWrong, a.Wrong, a.Rule.Limit, a.Rule.Period.Microseconds(), a.Rule.capacity(), a.owed+entry.Count)
	}
	replies, err := tryAll.Run(ctx, l.redis, keys, args...).Float64Slice()
	results := make([]attemptResult, len(replies))
	for i, reply := range replies {
		results[i] = attemptResult{level: max(reply, 0), barredFor: time.Duration(max(-reply, 0)) * time.Microsecond}
	}
	return results, err
}

// wrongSecrets are one client's, with the time when each was first tried.
type wrongSecrets struct {
	mu    sync.Mutex
	tried map[string]time.Time
}

// maxLocalWrong bounds the wrong secrets, of all clients, that a replica counts while Redis is down.
const maxLocalWrong = 500_000

// tryLocally counts a wrong secret on this replica alone, and returns for how long the client is barred.
func (l *Limiter) tryLocally(a Attempt) time.Duration {
	w, ok := l.wrong.Get(a.Client)
	if !ok && a.Wrong == "" {
		return 0
	}
	if !ok {
		w = l.wrong.GetOrSet(a.Client, &wrongSecrets{tried: map[string]time.Time{}}, min(a.MaxWrong, 1000))
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	maps.DeleteFunc(w.tried, func(_ string, at time.Time) bool { return time.Since(at) >= guessWindow })
	if len(w.tried) >= a.MaxWrong {
		oldest := slices.MinFunc(slices.Collect(maps.Values(w.tried)), time.Time.Compare)
		return max(guessWindow-time.Since(oldest), time.Millisecond)
	}
	if _, again := w.tried[a.Wrong]; a.Wrong != "" && !again {
		w.tried[a.Wrong] = time.Now()
	}
	return 0
}
