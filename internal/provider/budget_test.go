package provider_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"keyward/internal/provider"
)

func TestBudgetOfTheDefaultSettings(t *testing.T) {
	t.Parallel()
	const s = time.Second
	b := provider.Budget{Connect: 3 * s, Attempt: 10 * s, Attempts: 3, MaxWait: 5 * s}
	assert.Equal(t, 40*s, b.Call())
	assert.Equal(t, 80*s, b.Create())
	assert.Equal(t, 90*s, b.Request())
	assert.Equal(t, 100*s, b.Drain())
	assert.Equal(t, 120*s, b.Lock())
	assert.Equal(t, 130*s, b.Advice())
}

func TestEachLayerOutlastsTheOneInsideIt(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		// These are the ranges that the settings allow.
		span := func(name string, least time.Duration) time.Duration {
			return time.Duration(rapid.Int64Range(int64(least), int64(time.Hour)).Draw(t, name))
		}
		b := provider.Budget{
			Attempt: span("attempt", time.Millisecond), MaxWait: span("wait", 0),
			Attempts: rapid.IntRange(1, 20).Draw(t, "attempts"),
		}
		worstCall := b.Attempt
		for range b.Attempts - 1 {
			worstCall += b.MaxWait + b.Attempt
		}
		require.GreaterOrEqual(t, b.Call(), worstCall)
		require.GreaterOrEqual(t, b.Create(), 2*worstCall)
		require.IsIncreasing(t, []time.Duration{b.Call(), b.Create(), b.Request(), b.Drain(), b.Lock(), b.Advice()})
	})
}
