package ratelimit_test

import (
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/platform/ratelimit"
	"keyward/internal/platform/redisconn"
	"keyward/internal/testkit/testenv"
)

func limiter(t *testing.T, url string) *ratelimit.Limiter {
	t.Helper()
	c, err := redisconn.Open(url, false, time.Second, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, c.Close()) })
	return ratelimit.New(c)
}

// withAndWithoutRedis holds the script and the local fallback to the same test.
func withAndWithoutRedis(t *testing.T, test func(*testing.T, *ratelimit.Limiter)) {
	t.Helper()
	t.Run("redis", func(t *testing.T) {
		t.Parallel()
		test(t, limiter(t, testenv.Redis(t).URL()))
	})
	t.Run("fallback", func(t *testing.T) {
		t.Parallel()
		test(t, limiter(t, "unix://"+t.TempDir()+"/absent"))
	})
}

func TestJudge(t *testing.T) {
	t.Parallel()
	const s = time.Second
	plain := ratelimit.Rule{Limit: 10, Period: 10 * s}
	queued := ratelimit.Rule{Limit: 10, Period: 10 * s, Queue: 5 * s}
	assert.Equal(t, ratelimit.Result{Allowed: true, Limit: 10, Remaining: 9, Reset: s}, plain.ResultAt(0))
	assert.Equal(t, ratelimit.Result{Allowed: true, Limit: 10, Reset: 10 * s}, plain.ResultAt(9))
	assert.Equal(t, ratelimit.Result{Limit: 10, Wait: s / 2, Reset: 9*s + s/2}, plain.ResultAt(9.5))
	assert.Equal(t, ratelimit.Result{Allowed: true, Limit: 10, Wait: 5 * s, Reset: 15 * s}, queued.ResultAt(14))
	assert.False(t, queued.ResultAt(14.5).Allowed)
}

func TestEachBucketAllowsOneBurst(t *testing.T) {
	t.Parallel()
	withAndWithoutRedis(t, func(t *testing.T, l *ratelimit.Limiter) {
		t.Helper()
		rule := ratelimit.Rule{Limit: 3, Period: time.Hour}
		for _, remaining := range []int{2, 1, 0} {
			res := l.Take(t.Context(), "a", rule)
			assert.True(t, res.Allowed)
			assert.Equal(t, remaining, res.Remaining)
		}
		assert.False(t, l.Take(t.Context(), "a", rule).Allowed)
		assert.True(t, l.Take(t.Context(), "b", rule).Allowed)
	})
}

// A slow machine only raises the allowance, so it cannot fail this test.
func TestNoSecondBurstFitsAtTheEdgeOfAPeriod(t *testing.T) {
	t.Parallel()
	withAndWithoutRedis(t, func(t *testing.T, l *ratelimit.Limiter) {
		t.Helper()
		rule := ratelimit.Rule{Limit: 10, Period: 200 * time.Millisecond}
		l.Take(t.Context(), "a", rule)
		time.Sleep(rule.Period * 3 / 4)

		start := time.Now()
		for allowed := 0; allowed < 2*rule.Limit; {
			if l.Take(t.Context(), "a", rule).Allowed {
				allowed++
			}
			periods := float64(time.Since(start)) / float64(rule.Period)
			require.LessOrEqual(t, float64(allowed), float64(rule.Limit)*(1+periods)+0.01)
		}
	})
}

func TestACallerWhoWaitsAsToldGetsThrough(t *testing.T) {
	t.Parallel()
	withAndWithoutRedis(t, func(t *testing.T, l *ratelimit.Limiter) {
		t.Helper()
		rule := ratelimit.Rule{Limit: 2, Period: 400 * time.Millisecond}
		refusal := l.Take(t.Context(), "a", rule)
		for refusal.Allowed {
			refusal = l.Take(t.Context(), "a", rule)
		}
		time.Sleep(refusal.Wait)
		assert.True(t, l.Take(t.Context(), "a", rule).Allowed)
	})
}

func TestReplicasShareABucket(t *testing.T) {
	t.Parallel()
	url := testenv.Redis(t).URL()
	var allowed atomic.Int64
	var callers sync.WaitGroup
	for _, l := range []*ratelimit.Limiter{limiter(t, url), limiter(t, url)} {
		for range 10 {
			callers.Go(func() {
				if l.Take(t.Context(), "a", ratelimit.Rule{Limit: 7, Period: time.Hour}).Allowed {
					allowed.Add(1)
				}
			})
		}
	}
	callers.Wait()
	assert.EqualValues(t, 7, allowed.Load())
}
