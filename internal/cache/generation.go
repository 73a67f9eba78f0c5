package cache

import "context"

// GenerationKey returns the Redis key of an account's generation, which every write to the account
// replaces. A list is fresh only while the generation that was read before its fetch is still
// current.
func GenerationKey(account string) string { return "kw:generation:" + account }

// Invalidate marks the account's list as out of date on every replica.
func (c *Cache) Invalidate(ctx context.Context, account string) {
	c.localGenerations.Delete(account)
	// The error needs no handling here. If Redis fails, Replace asks the other replicas to delete
	// the generation.
	_ = c.redis.Replace(ctx, GenerationKey(account))
}

// generation reads the account's generation from Redis, and returns "" while Redis is down. Read
// can use the generation that was fetched when its request arrived, but a write needs the latest
// one.
func (c *Cache) generation(ctx context.Context, account string) string {
	generation, _ := c.redis.Marker(ctx, GenerationKey(account))
	return generation
}
