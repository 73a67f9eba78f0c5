package redisconn

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/redis/go-redis/v9"
)

// go-redis resends a command whose reply was lost, so a lock that already has this owner counts as
// taken. For the same reason, taking a lock again renews it.
var takeLock = redis.NewScript(`
local owner = redis.call('GET', KEYS[1])
if owner and owner ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
return 1`)

var releaseLock = redis.NewScript(`
if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end
return 1`)

// Lock saves replicas from doing the same work twice. It guarantees nothing,
// since Redis may lose it.
type Lock struct {
	c          *Client
	key, owner string
	life       time.Duration
}

// Lock returns a lock, not yet taken, that expires life after each Take.
func (c *Client) Lock(key string, life time.Duration) Lock {
	return Lock{c: c, key: key, owner: rand.Text(), life: life}
}

// Take takes or renews the lock. It reports false only if another owner is
// known to hold it: without Redis, work goes ahead.
func (l Lock) Take(ctx context.Context) bool {
	taken, err := takeLock.Run(ctx, l.c, []string{l.key}, l.owner, max(1, l.life.Milliseconds())).Bool()
	return taken || err != nil
}

// Release frees the lock if it still has this owner. If that fails, it expires.
func (l Lock) Release(ctx context.Context) {
	releaseLock.Run(ctx, l.c, []string{l.key}, l.owner)
}
