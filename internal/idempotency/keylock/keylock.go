// Package keylock puts a Redis lock in front of the idempotency keys of writes to
// an outside provider. Such a write can take minutes, and impatient clients repeat
// it meanwhile. The lock turns those twins away without a Postgres statement.
//
// The lock only saves work. Redis may lose it at any moment, and the key's row in
// Postgres still lets the write happen only once.
package keylock

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"

	"keyward/internal/idempotency"
	"keyward/internal/platform/redisconn"
)

// Keys implements idempotency.Keys, by locking each key before the stored keys see it.
type Keys struct {
	redis  *redisconn.Client
	life   time.Duration
	stored idempotency.Keys
}

// New returns keys whose locks last for life. That must be longer than the
// slowest request, with all of its retries at the provider.
func New(redis *redisconn.Client, life time.Duration, stored idempotency.Keys) Keys {
	return Keys{redis: redis, life: life, stored: stored}
}

// Guard implements idempotency.Keys.
func (k Keys) Guard(ctx context.Context, req idempotency.Request, write func(idempotency.Request) error) ([]byte, error) {
	mine := lock{
		redis:       k.redis,
		key:         "kw:idempotency:" + req.ConsumerID + ":" + req.Key,
		owner:       rand.Text(),
		fingerprint: hex.EncodeToString(req.Fingerprint),
	}
	other, err := mine.take(ctx, k.life)
	switch {
	case errors.Is(err, redisconn.ErrDown):
		return k.stored.Guard(ctx, req, write)
	case other == nil:
		// After any other error, the lock may have been taken and only the reply lost.
		defer mine.release(ctx)
		req.OnOperation = func(operationID string) { mine.noteOperation(ctx, operationID) }
		return k.stored.Guard(ctx, req, write)
	case other.fingerprint == mine.fingerprint:
		return nil, idempotency.ErrInUse(other.operationID)
	}
	// Two different requests have the key. The holder of the lock may be the one
	// that is wrong, so a result that is stored for this request still replays.
	return k.stored.Guard(ctx, req, func(idempotency.Request) error { return idempotency.ErrReused })
}

// lock is one request's claim on a key. In Redis it is a hash.
type lock struct {
	redis                   *redisconn.Client
	key, owner, fingerprint string
}

// holder is the other request that has a lock.
type holder struct{ fingerprint, operationID string }

// go-redis resends a command whose reply was lost, so a lock that already has this
// owner counts as taken. A lock from an earlier epoch counts as free: its release
// may have been lost in an outage or a failover.
var takeScript = redis.NewScript(`
local epoch = redis.call('GET', KEYS[1]) or ''
local held = redis.call('HMGET', KEYS[2], 'epoch', 'owner', 'fingerprint', 'operation')
if held[1] == epoch and held[2] ~= ARGV[1] then return {held[3], held[4]} end
redis.call('HSET', KEYS[2], 'epoch', epoch, 'owner', ARGV[1], 'fingerprint', ARGV[2], 'operation', '')
redis.call('PEXPIRE', KEYS[2], ARGV[3])
return {}`)

// take returns nil unless another request is known to hold the lock.
func (l lock) take(ctx context.Context, life time.Duration) (*holder, error) {
	keys := []string{redisconn.EpochKey, l.key}
	reply, err := takeScript.Run(ctx, l.redis, keys, l.owner, l.fingerprint, life.Milliseconds()).StringSlice()
	if err != nil || len(reply) == 0 {
		return nil, err
	}
	return &holder{fingerprint: reply[0], operationID: reply[1]}, nil
}

var noteScript = redis.NewScript(`
if redis.call('HGET', KEYS[1], 'owner') == ARGV[1] then redis.call('HSET', KEYS[1], 'operation', ARGV[2]) end
return 1`)

func (l lock) noteOperation(ctx context.Context, operationID string) {
	noteScript.Run(ctx, l.redis, []string{l.key}, l.owner, operationID)
}

var releaseScript = redis.NewScript(`
if redis.call('HGET', KEYS[1], 'owner') == ARGV[1] then redis.call('DEL', KEYS[1]) end
return 1`)

func (l lock) release(ctx context.Context) {
	if err := releaseScript.Run(ctx, l.redis, []string{l.key}, l.owner).Err(); err != nil {
		l.redis.LeftOutdated(ctx, l.key)
	}
}
