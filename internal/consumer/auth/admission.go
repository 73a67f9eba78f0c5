package auth

import (
	"context"
	"strconv"

	"github.com/redis/go-redis/v9"

	"keyward/internal/platform/batch"
	"keyward/internal/platform/ratelimit"
	"keyward/internal/platform/redisconn"
)

// admitAll admits a batch of tokens in one round trip. KEYS[1] is the epoch. Each token then has
// four keys (its marker, its consumer's rate limit bucket, and two markers to prefetch) and three
// arguments (the marker that was cached, the limit, and the number of requests).
//
// The script returns three values for each token: the bucket's level and the two prefetched
// markers. If the token's marker has changed, the level is empty and nothing is charged.
var admitAll = redis.NewScript(ratelimit.Lua + `
local epoch, out = redis.call('GET', KEYS[1]) or '', {}
for n = 0, #ARGV / 3 - 1 do
  local k, a = 4 * n + 2, 3 * n + 1
  local found = redis.call('MGET', KEYS[k], KEYS[k + 2], KEYS[k + 3])
  local same = found[1] and epoch .. found[1] == ARGV[a]
  out[#out + 1] = same and fill(KEYS[k + 1], ARGV[a + 1], 6e7, ARGV[a + 1], ARGV[a + 2]) or ''
  out[#out + 1] = found[2] and epoch .. found[2] or ''
  out[#out + 1] = found[3] and epoch .. found[3] or ''
end
return out`)

// admission is what Redis said about one request.
type admission struct {
	unchanged bool
	quota     ratelimit.Result
}

// reading is what Redis said about one token.
type reading struct {
	unchanged  bool
	level      float64
	prefetched redisconn.PerMarker
}

func (a *Authenticator) askRedis(ctx context.Context, e *entry) (admission, error) {
	if !a.redis.Up() {
		return admission{}, redisconn.ErrDown
	}
	r, ahead, err := a.admissions.Do(ctx, e)
	redisconn.Prefetched(ctx, e.prefetchKeys, r.prefetched)
	return admission{unchanged: r.unchanged, quota: e.rule().ResultAt(r.level + float64(ahead))}, err
}

func (a *Authenticator) admitBatch(ctx context.Context, tokens []batch.Entry[*entry]) ([]reading, error) {
	keys := append(make([]string, 0, 1+4*len(tokens)), redisconn.EpochKey)
	args := make([]any, 0, 3*len(tokens))
	for _, t := range tokens {
		keys = append(keys, t.Key.markerKey, t.Key.rateKey, t.Key.prefetchKeys[0], t.Key.prefetchKeys[1])
		args = append(args, t.Key.marker, t.Key.Consumer.RateLimit, t.Count)
	}
	reply, err := admitAll.Run(ctx, a.redis, keys, args...).StringSlice()
	readings := make([]reading, len(reply)/3)
	for i := range readings {
		level, bad := strconv.ParseFloat(reply[3*i], 64)
		readings[i] = reading{unchanged: bad == nil, level: level, prefetched: redisconn.PerMarker(reply[3*i+1:])}
	}
	return readings, err
}
