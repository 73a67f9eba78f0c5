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
	other, err := mine.await(ctx, k.life)
	switch {
	case errors.Is(err, redisconn.ErrDown):
		return k.stored.Guard(ctx, req, write)
	case other == nil:
		// After any other error, the lock may have been taken and only the reply lost.
		defer mine.release(ctx)
		req.OnOperation = func(operationID string) { mine.noteWork(ctx, operationID) }
		return k.stored.Guard(ctx, req, func(req idempotency.Request) error {
			mine.noteWork(ctx, "")
			return write(req)
		})
	case other.fingerprint != mine.fingerprint:
		// The holder of the lock may be the request that is wrong, so a result that is
		// stored for this request still replays.
		return k.stored.Guard(ctx, req, func(idempotency.Request) error { return idempotency.ErrReused })
	case other.working:
		return nil, idempotency.ErrInUse(other.operationID)
	}
	return k.stored.Guard(ctx, req, func(idempotency.Request) error { return idempotency.ErrInUse("") })
}

// lock is one request's claim on a key. In Redis it is a hash.
type lock struct {
	redis                   *redisconn.Client
	key, owner, fingerprint string
}

// holder is the other request that has a lock.
type holder struct {
	fingerprint string
	// working is set once the holder has found that there is no result to replay.
	working     bool
	operationID string
}

const (
	// maxAwait bounds the wait for a holder that is still looking for a stored result.
	maxAwait  = time.Second
	pollEvery = 5 * time.Millisecond
)

// await is take, except that it waits for a holder that is not working yet. Such a holder
// may only be replaying a result, which is no reason to turn its twin away.
func (l lock) await(ctx context.Context, life time.Duration) (*holder, error) {
	for began := time.Now(); ; time.Sleep(pollEvery) {
		other, err := l.take(ctx, life)
		if other == nil || other.working || time.Since(began) > maxAwait {
			return other, err
		}
	}
}

// go-redis resends a command whose reply was lost, so a lock that already has this
// owner counts as taken. A lock from an earlier epoch counts as free: its release
// may have been lost in an outage or a failover.
var takeScript = redis.NewScript(`
local epoch = redis.call('GET', KEYS[1]) or ''
local held = redis.call('HMGET', KEYS[2], 'epoch', 'owner', 'fingerprint', 'working', 'operation')
if held[1] == epoch and held[2] ~= ARGV[1] then return {held[3], held[4], held[5]} end
redis.call('HSET', KEYS[2], 'epoch', epoch, 'owner', ARGV[1], 'fingerprint', ARGV[2], 'working', '', 'operation', '')
redis.call('PEXPIRE', KEYS[2], ARGV[3])
return {}`)

// take returns nil unless another request is known to hold the lock.
func (l lock) take(ctx context.Context, life time.Duration) (*holder, error) {
	keys := []string{redisconn.EpochKey, l.key}
	reply, err := takeScript.Run(ctx, l.redis, keys, l.owner, l.fingerprint, life.Milliseconds()).StringSlice()
	if err != nil || len(reply) == 0 {
		return nil, err
	}
	return &holder{fingerprint: reply[0], working: reply[1] != "", operationID: reply[2]}, nil
}

var noteScript = redis.NewScript(`
if redis.call('HGET', KEYS[1], 'owner') == ARGV[1] then redis.call('HSET', KEYS[1], 'working', 'yes', 'operation', ARGV[2]) end
return 1`)

// noteWork marks the lock's holder as working. The operation's id is "" until there is one.
func (l lock) noteWork(ctx context.Context, operationID string) {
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
