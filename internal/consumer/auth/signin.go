package auth

import (
	"context"
	"net/netip"
	"time"

	"keyward/internal/consumer"
	"keyward/internal/fault"
	"keyward/internal/platform/ratelimit"
)

// signIn reads a token from Postgres. An address that has sent too many invalid tokens is refused
// without a query, unless the token is known to be real. A token is known if it is cached here, or
// if the replica that issued or last read it has noted it in Redis.
func (a *Authenticator) signIn(ctx context.Context, hash consumer.Hash, from netip.Addr, cached bool) (*entry, error) {
	client := "failures:" + ratelimit.Client(from)
	known := cached || a.redis.Exists(ctx, knownKey(hash)).Val() > 0
	if until, _ := a.barred.Get(client); !known && time.Now().Before(until) {
		return nil, errBarred.After(time.Until(until))
	}

	// A client that hangs up must still be counted.
	e, err := a.load(context.WithoutCancel(ctx), hash)
	refused := fault.Is(err, fault.Unauthenticated)
	if refused || (err != nil && !known) {
		a.tokens.Delete(cacheKey(hash))
		a.redis.Del(ctx, markerKey(hash), knownKey(hash))
	}
	if !refused {
		return e, err
	}
	// The address stays barred until its whole allowance is back. If it were let in as soon as one
	// request was allowed, a flood of concurrent requests would all reach Postgres.
	if quota := a.limiter.Take(ctx, client, a.failures); !quota.Allowed {
		a.barred.Set(client, time.Now().Add(quota.Reset), 1)
		return nil, errBarred.After(quota.Reset)
	}
	return nil, err
}

var errBarred = fault.New(fault.RateLimited, "too many requests from this address had a token that is not valid")

func (a *Authenticator) load(ctx context.Context, hash consumer.Hash) (*entry, error) {
	e := &entry{hash: hash, markerKey: markerKey(hash)}
	e.marker, _ = a.redis.Marker(ctx, e.markerKey)
	e.recorded.Store(clock())
	e.used.Store(clock())
	grant, err := a.grants.Get(ctx, hash)
	if err != nil {
		return nil, err
	}
	if err := grant.Check(time.Now()); err != nil {
		return nil, err
	}
	e.Grant = grant
	e.rateKey = ratelimit.Key(e.Consumer.ID)
	e.prefetchKeys = a.settings.Prefetch(e.Consumer)
	e.outdated.Store(e.Stale)
	a.tokens.Set(cacheKey(hash), e, 1)
	a.Issued(ctx, hash)
	return e, nil
}

// knownFor is how long Redis remembers that a token is real.
const knownFor = 7 * 24 * time.Hour

// knownKey is not the token's marker, because a made-up token has a marker too while it is looked up.
func knownKey(hash consumer.Hash) string { return markerKey(hash) + ":known" }

// Issued implements consumer.TokenCache. It notes that the tokens are real, so that they work from a barred address.
func (a *Authenticator) Issued(ctx context.Context, hashes ...consumer.Hash) {
	notes := a.redis.Pipeline()
	for _, hash := range hashes {
		notes.Set(ctx, knownKey(hash), "", knownFor)
	}
	_, _ = notes.Exec(ctx) // Without its note, a token only has to wait until its address is no longer barred.
}
