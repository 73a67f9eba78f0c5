package auth

import (
	"context"
	"net/netip"

	"keyward/internal/consumer"
	"keyward/internal/platform/ratelimit"
)

// Recognize returns the grant of a token that was sent to a route which needs no token, or nil if
// the token is not valid. It charges no rate limit of the consumer, and does not count a bad token
// as a failed sign-in. It does limit how many look-ups in Postgres one address can cause.
func (a *Authenticator) Recognize(ctx context.Context, hash consumer.Hash, from netip.Addr) *consumer.Grant {
	if e, cached := a.tokens.Get(cacheKey(hash)); cached && (e.Stale || !e.outdated.Load()) {
		return &e.Grant
	}
	if !a.limiter.Take(ctx, "look-ups:"+ratelimit.Client(from), a.failures).Allowed {
		return nil
	}
	e, err := a.load(ctx, hash)
	if err != nil {
		a.tokens.Delete(cacheKey(hash))
		a.redis.Del(ctx, markerKey(hash))
		return nil
	}
	return &e.Grant
}
