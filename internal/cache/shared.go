package cache

import (
	"context"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/redis/go-redis/v9"

	"keyward/internal/license"
	"keyward/internal/platform/redisconn"
)

// listKey returns the Redis key of an account's list. Lists stay in Redis across an upgrade, so
// change the version in the key whenever their format changes.
func listKey(account string) string { return "kw:list:v1:" + account }

// pushList stores a list in Redis. It refuses to replace a list of the current generation with a
// list of an older one.
var pushList = redis.NewScript(`
local current = (redis.call('GET', KEYS[1]) or '') .. (redis.call('GET', KEYS[2]) or '')
if ARGV[1] ~= current and redis.call('HGET', KEYS[3], 'generation') == current then return 0 end
redis.call('HSET', KEYS[3], 'generation', ARGV[1], 'fetched', ARGV[2], 'licenses', ARGV[3])
return redis.call('PEXPIRE', KEYS[3], ARGV[4])`)

// push stores a list in Redis for the other replicas. Errors are ignored, because a replica that
// finds no list fetches its own.
func (c *Cache) push(ctx context.Context, account string, l *List) {
	if !c.redis.Up() {
		return
	}
	if encoded, err := json.Marshal(l.licenses); err == nil {
		keys := []string{redisconn.EpochKey, GenerationKey(account), listKey(account)}
		life := c.settings.TTL(account) + c.settings.StaleFor
		pushList.Run(ctx, c.redis, keys, l.generation, l.fetchedAt.UnixMicro(), encoded, life.Milliseconds())
	}
}

type storedList struct {
	Generation string `redis:"generation"`
	Fetched    int64  `redis:"fetched"`
	Licenses   []byte `redis:"licenses"`
}

func (s storedList) stamp() stamp {
	return stamp{generation: s.Generation, fetchedAt: time.UnixMicro(s.Fetched).UTC()}
}

// pull returns the list in Redis if wanted accepts its stamp, and nil otherwise. The licenses may
// take megabytes, so it reads the stamp alone first.
func (c *Cache) pull(ctx context.Context, account string, wanted func(stamp) bool) *List {
	var stored storedList
	if c.redis.HMGet(ctx, listKey(account), "generation", "fetched").Scan(&stored) != nil || !wanted(stored.stamp()) {
		return nil
	}
	if c.redis.HGetAll(ctx, listKey(account)).Scan(&stored) != nil || !wanted(stored.stamp()) {
		return nil
	}
	var licenses []license.License
	if json.Unmarshal(stored.Licenses, &licenses) != nil {
		return nil
	}
	return newList(stored.stamp(), licenses)
}
