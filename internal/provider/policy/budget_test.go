package policy_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"keyward/internal/provider/policy"
)

// The ranges are those that the settings allow.
func TestNoSettingMakesTheLockShorterThanTheRetryBudget(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		duration := func(name string, least time.Duration) time.Duration {
			return time.Duration(rapid.Int64Range(int64(least), int64(time.Hour)).Draw(t, name))
		}
		b := policy.Budget{
			Connect:  duration("connect", time.Millisecond),
			Attempt:  duration("attempt", time.Millisecond),
			Attempts: rapid.IntRange(1, 20).Draw(t, "attempts"),
			MaxWait:  duration("max wait", 0),
		}
		var slowestCreate time.Duration
		for range []string{"the list", "the list again", "the write"} {
			slowestCreate += b.Attempt
			for range b.Attempts - 1 {
				slowestCreate += b.MaxWait + b.Attempt
			}
		}
		assert.Greater(t, b.Lock(), slowestCreate)
		assert.Greater(t, b.Lock(), b.Request())
		assert.Greater(t, b.Lock(), b.Drain())
	})
}
