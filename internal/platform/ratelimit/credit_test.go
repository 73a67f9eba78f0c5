package ratelimit_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/platform/ratelimit"
	"keyward/internal/testkit/testenv"
)

func rightSecret(client string) ratelimit.Attempt {
	return ratelimit.Attempt{Client: client, MaxWrong: 3, Bucket: "license", Rule: ratelimit.Rule{Limit: 100, Period: 24 * time.Hour}}
}

func allowedOf(t *testing.T, l *ratelimit.Limiter, a ratelimit.Attempt, calls int) (allowed int) {
	t.Helper()
	for range calls {
		if r, _ := l.Try(t.Context(), a); r.Allowed {
			allowed++
		}
	}
	return allowed
}

func TestCallsOnCreditCountOnceTheCreditIsUsed(t *testing.T) {
	t.Parallel()
	url := testenv.Redis(t).URL()
	first, second := limiter(t, url), limiter(t, url)
	assert.Equal(t, 100, allowedOf(t, first, rightSecret("a"), 200))
	assert.Equal(t, 5, allowedOf(t, second, rightSecret("a"), 200), "a further replica adds only its credit")
}

func TestAClientThatGuessesGetsNoCredit(t *testing.T) {
	t.Parallel()
	url := testenv.Redis(t).URL()
	first, second := limiter(t, url), limiter(t, url)
	guess := rightSecret("guesser")
	guess.Bucket = "wrong"
	for n := range guess.MaxWrong {
		guess.Wrong = strconv.Itoa(n)
		first.Try(t.Context(), guess)
	}
	_, barred := second.Try(t.Context(), guess)
	require.True(t, barred)
	for _, l := range []*ratelimit.Limiter{first, second} {
		_, barred := l.Try(t.Context(), rightSecret("guesser"))
		assert.True(t, barred)
		assert.Equal(t, 1, allowedOf(t, l, rightSecret("customer"), 1))
	}
}
