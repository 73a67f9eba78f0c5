package cache

import (
	"bytes"
	"compress/gzip"
	"context"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/redis/go-redis/v9"

	"keyward/internal/license"
)

// mirrorKey returns the Redis key of an account's mirror. Change the version in the key whenever the
// format changes.
func mirrorKey(account string) string { return "kw:mirror:v1:" + account }

// storedMirror is a mirror in Redis. Its times are in microseconds.
type storedMirror struct {
	Fetched int64 `redis:"fetched"`
	AsOf    int64 `redis:"as_of"`
	Took    int64 `redis:"took"`
	// Licenses is compressed JSON, so that a large account passes within a Redis command's timeout.
	Licenses []byte `redis:"licenses"`
}

// pushMirror stores a mirror in Redis for the other replicas. Errors are ignored, because a replica
// that finds no mirror fetches its own.
func (c *Cache) pushMirror(ctx context.Context, account string, m *mirror) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	if !c.redis.Up() || json.MarshalWrite(w, m.licenses) != nil || w.Close() != nil {
		return
	}
	stored := storedMirror{Fetched: m.fetchedAt.UnixMicro(), AsOf: m.asOf.UnixMicro(), Took: m.took.Microseconds(), Licenses: packed.Bytes()}
	_, _ = c.redis.TxPipelined(ctx, func(p redis.Pipeliner) error {
		p.HSet(ctx, mirrorKey(account), stored)
		p.PExpire(ctx, mirrorKey(account), c.lifeOf(account, m.mirrorStamp)+c.settings.StaleFor)
		return nil
	})
}

// sharedStamp reads the times of the mirror in Redis, without its licenses. They are 0 if there is
// no mirror.
func (c *Cache) sharedStamp(ctx context.Context, account string) storedMirror {
	var stored storedMirror
	if c.redis.HMGet(ctx, mirrorKey(account), "fetched", "as_of").Scan(&stored) != nil {
		return storedMirror{}
	}
	return stored
}

// pullMirror returns the mirror in Redis, or nil.
func (c *Cache) pullMirror(ctx context.Context, account string) *mirror {
	var stored storedMirror
	if c.redis.HGetAll(ctx, mirrorKey(account)).Scan(&stored) != nil {
		return nil
	}
	var licenses []license.License
	r, err := gzip.NewReader(bytes.NewReader(stored.Licenses))
	if err != nil || json.UnmarshalRead(r, &licenses) != nil {
		return nil
	}
	return &mirror{
		List:        newList(stamp{fetchedAt: time.UnixMicro(stored.Fetched).UTC()}, licenses),
		mirrorStamp: mirrorStamp{asOf: time.UnixMicro(stored.AsOf), took: time.Duration(stored.Took) * time.Microsecond},
	}
}
