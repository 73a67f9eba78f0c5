package auth

import (
	"context"
	"runtime"
	"strconv"
	"sync"

	"github.com/redis/go-redis/v9"

	"keyward/internal/ratelimit"
	"keyward/internal/redisconn"
)

// admitAll takes three keys and three arguments for each token, and answers
// with its bucket's level and its account's generation. The level is empty, and
// nothing is charged, if the token's marker has changed.
var admitAll = redis.NewScript(ratelimit.Lua + `
local epoch, out = redis.call('GET', KEYS[1]) or '', {}
for i = 1, #ARGV, 3 do
  local found = redis.call('MGET', KEYS[i + 1], KEYS[i + 3])
  local same = found[1] and epoch .. found[1] == ARGV[i]
  out[#out + 1] = same and fill(KEYS[i + 2], ARGV[i + 1], 6e7, ARGV[i + 1], ARGV[i + 2]) or ''
  out[#out + 1] = found[2] and epoch .. found[2] or ''
end
return out`)

// admission is what Redis said about one request.
type admission struct {
	unchanged  bool
	quota      ratelimit.Result
	generation string
}

// batcher lets concurrent requests share a round trip: while one batch is in
// flight, the next one fills. A request only joins a batch that has not left,
// so what it learns is never older than the request itself.
type batcher struct {
	redis   *redisconn.Client
	sending sync.Mutex
	mu      sync.Mutex // guards filling and its contents
	filling *batch
}

type batch struct {
	tokens map[*entry]*tally
	done   chan struct{}
	err    error
}

// tally is the requests of one token in one batch.
type tally struct {
	calls      int
	unchanged  bool
	level      float64
	generation string
}

func (b *batcher) admit(ctx context.Context, e *entry) (admission, error) {
	if !b.redis.Up() {
		return admission{}, redisconn.ErrDown
	}
	b.mu.Lock()
	leader := b.filling == nil
	if leader {
		b.filling = &batch{tokens: map[*entry]*tally{}, done: make(chan struct{})}
	}
	mine := b.filling
	t := mine.tokens[e]
	if t == nil {
		t = &tally{}
		mine.tokens[e] = t
	}
	ahead := t.calls
	t.calls++
	b.mu.Unlock()

	if leader {
		b.lead(ctx, mine)
	}
	<-mine.done
	quota := e.rule().Judge(t.level + float64(ahead))
	return admission{unchanged: t.unchanged, quota: quota, generation: t.generation}, mine.err
}

// lead waits for the batch in flight, then closes and sends the caller's.
func (b *batcher) lead(ctx context.Context, mine *batch) {
	defer close(mine.done)
	b.sending.Lock()
	defer b.sending.Unlock()
	runtime.Gosched() // requests that are ready to run join, at no cost when there are none
	b.mu.Lock()
	b.filling = nil
	b.mu.Unlock()

	keys := append(make([]string, 0, 1+3*len(mine.tokens)), redisconn.EpochKey)
	args := make([]any, 0, 3*len(mine.tokens))
	order := make([]*tally, 0, len(mine.tokens))
	for e, t := range mine.tokens {
		keys = append(keys, e.keys()...)
		args = append(args, e.marker, e.Consumer.RateLimit, t.calls)
		order = append(order, t)
	}
	var reply []string
	if reply, mine.err = admitAll.Run(ctx, b.redis, keys, args...).StringSlice(); mine.err != nil {
		return
	}
	for i, t := range order {
		level, err := strconv.ParseFloat(reply[2*i], 64)
		t.level, t.unchanged, t.generation = level, err == nil, reply[2*i+1]
	}
}
