package auth

import (
	"slices"

	"keyward/internal/consumer"
	"keyward/internal/fault"
	"keyward/internal/platform/ratelimit"
)

// Caller is an admitted request's identity.
type Caller struct {
	*consumer.Grant
	// Quota is the verdict of the consumer's rate limit.
	Quota ratelimit.Result
}

// Authorize returns why the request may not go on, or nil. It needs any one of
// the abilities, if some are named.
func (c Caller) Authorize(abilities ...consumer.Ability) error {
	if err := c.Quota.Err(); err != nil {
		return err
	}
	if len(abilities) > 0 && !slices.ContainsFunc(abilities, c.Token.Abilities.Has) {
		return fault.New(fault.Forbidden, "this token lacks the ability %s", abilities[0])
	}
	return nil
}
