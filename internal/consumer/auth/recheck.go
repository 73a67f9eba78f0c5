package auth

import (
	"context"
	"time"

	"keyward/internal/consumer"
	"keyward/internal/platform/batch"
)

// idleLife is how long an unused token stays cached.
const idleLife = 5 * time.Minute

// recheckedWithin is how long it takes until every replica has compared its tokens
// with Postgres. The margin is for the recheck's own query.
func (a *Authenticator) recheckedWithin() time.Duration { return a.settings.RecheckEvery * 11 / 10 }

// Recheck compares the cached tokens with Postgres, and marks those that have changed as outdated.
// It also drops idle tokens from the cache, and records which tokens were used.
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
		if e.used.Load() >= e.recorded.Load() {
			used = append(used, e.Token.ID)
		}
		entries = append(entries, e)
		grants = append(grants, &e.Grant)
	}
	if len(entries) == 0 {
		return nil
	}
	outdated, err := a.grants.Outdated(ctx, grants)
	if err != nil {
		return err
	}
	for _, i := range outdated {
		entries[i].outdated.Store(true)
	}
	if err := a.grants.RecordUse(ctx, used); err != nil {
		return err
	}
	for _, e := range entries {
		e.recorded.Store(now)
	}
	return nil
}

// askPostgres reports whether a cached token is unchanged, for a replica that cannot
// ask Redis. Other replicas may still reach Redis, and would not wait for this
// one after a revocation.
func (a *Authenticator) askPostgres(ctx context.Context, e *entry) bool {
	outdated, _, err := a.confirmations.Do(ctx, e)
	return err == nil && !outdated
}

// confirmBatch says for each token whether it is outdated, in one statement.
func (a *Authenticator) confirmBatch(ctx context.Context, tokens []batch.Entry[*entry]) ([]bool, error) {
	grants := batch.Column(tokens, func(e *entry) *consumer.Grant { return &e.Grant })
	indexes, err := a.grants.Outdated(ctx, grants)
	outdated := make([]bool, len(tokens))
	for _, i := range indexes {
		outdated[i] = true
	}
	return outdated, err
}

// Changed implements consumer.TokenCache. If the markers in Redis cannot be replaced, Changed
// waits until every replica has run its next Recheck.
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
		case <-time.After(a.recheckedWithin()):
		case <-ctx.Done():
		}
	}
}
