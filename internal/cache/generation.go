package cache

import "context"

// GenerationKey is the Redis key of the marker that every write to an account
// replaces. A list is fresh only under the generation that was current before
// its fetch began.
func GenerationKey(account string) string { return "kw:generation:" + account }

// Invalidate outdates the account's list on every replica.
func (c *Cache) Invalidate(ctx context.Context, account string) {
	c.standIns.Delete(account)
	// Replace has other ways to the replicas if Redis fails.
	_ = c.redis.Replace(ctx, GenerationKey(account))
}

// generation returns the account's generation, or "" while Redis is down. Unlike
// a reader, a writer cannot use the one that its request arrived under.
func (c *Cache) generation(ctx context.Context, account string) string {
	generation, _ := c.redis.Marker(ctx, GenerationKey(account))
	return generation
}
