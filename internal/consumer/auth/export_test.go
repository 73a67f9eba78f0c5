package auth

import (
	"time"

	"keyward/internal/consumer"
)

// Age brings a cached token's expiry closer, as the passing of time would.
func (a *Authenticator) Age(hash consumer.Hash, by time.Duration) {
	e, _ := a.tokens.Get(cacheKey(hash))
	e.Token.ExpiresAt = new(e.Token.ExpiresAt.Add(-by))
}
