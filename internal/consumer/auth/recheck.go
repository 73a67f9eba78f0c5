package auth

import (
	"context"
	"time"

	"keyward/internal/consumer"
)

// idleLife is how long an unused token stays cached.
const idleLife = 5 * time.Minute

// trustFor is how long a token is accepted without Redis's word for it. The
// margin is for the recheck's own query.
func (a *Authenticator) trustFor() time.Duration { return a.settings.RecheckEvery * 11 / 10 }

// Recheck drops the cached tokens that are idle, outdates those that Postgres no
// longer agrees with, and records which were used.
func (a *Authenticator) Recheck(ctx context.Context) error {
	var (
		now     = clock()
		entries []*entry
		grants  []*consumer.Grant
		used    []string
	)
	for e := range a.tokens.Values {
		if now-e.used.Load() > int64(idleLife) {
			a.tokens.Delete(cacheKey(e.hash))
			continue
		}
		if e.used.Load() >= e.checked.Load() {
			used = append(used, e.Token.ID)
		}
		entries, grants = append(entries, e), append(grants, &e.Grant)
	}
	if len(entries) == 0 {
		return nil
	}
	outdated, err := a.grants.Outdated(ctx, grants, used)
	if err != nil {
		return err
	}
	for _, i := range outdated {
		entries[i].outdated.Store(true)
	}
	for _, e := range entries {
		e.checked.Store(now)
	}
	return nil
}

// Changed implements consumer.TokenCache. If Redis cannot tell the replicas, it
// takes until each has asked Postgres again.
func (a *Authenticator) Changed(ctx context.Context, hashes ...consumer.Hash) {
	keys := make([]string, len(hashes))
	for i, hash := range hashes {
		keys[i] = markerKey(hash)
		if e, ok := a.tokens.Get(cacheKey(hash)); ok {
			e.outdated.Store(true)
		}
	}
	if a.redis.Replace(ctx, keys...) != nil {
		select {
		case <-time.After(a.trustFor()):
		case <-ctx.Done():
		}
	}
}
