package auth

import (
	"context"
	"net/netip"

	"keyward/internal/consumer"
	"keyward/internal/platform/ratelimit"
)

// Recognize returns what a token stands for, or nil, on a route that needs none. It charges
// no consumer and bars no address. An address gets a limited number of look-ups.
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
