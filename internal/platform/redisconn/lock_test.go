package redisconn_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLockHasOneOwnerUntilThatOwnerReleasesIt(t *testing.T) {
	t.Parallel()
	c, other, _ := pair(t)
	mine, theirs := c.Lock("job", time.Hour), other.Lock("job", time.Hour)

	require.True(t, mine.Take(t.Context()))
	assert.False(t, theirs.Take(t.Context()))
	theirs.Release(t.Context())
	assert.False(t, theirs.Take(t.Context()))
	mine.Release(t.Context())
	assert.True(t, theirs.Take(t.Context()))
	assert.False(t, mine.Take(t.Context()))
}

func TestLockExpires(t *testing.T) {
	t.Parallel()
	c, other, _ := pair(t)
	require.True(t, c.Lock("job", 20*time.Millisecond).Take(t.Context()))
	eventually(t, func() bool { return other.Lock("job", time.Hour).Take(t.Context()) })
	assert.True(t, other.Up())
}

func TestTakingALockAgainRenewsIt(t *testing.T) {
	t.Parallel()
	c, _, _ := pair(t)
	lock := c.Lock("job", time.Hour)
	require.True(t, lock.Take(t.Context()))
	require.NoError(t, c.Expire(t.Context(), "job", time.Minute).Err())
	require.True(t, lock.Take(t.Context()))
	assert.Greater(t, c.TTL(t.Context(), "job").Val(), time.Minute)
}

func TestALockWhoseReplyWasDroppedIsStillOurs(t *testing.T) {
	t.Parallel()
	c, other, proxy := pair(t)
	require.True(t, c.Lock("loads the script", time.Hour).Take(t.Context()))

	proxy.DropReplyTo("the job")
	assert.True(t, c.Lock("the job", time.Hour).Take(t.Context()))
	assert.Equal(t, 2, proxy.Count("the job"), "the command and its resend")
	assert.True(t, c.Up())
	assert.False(t, other.Lock("the job", time.Hour).Take(t.Context()))
}

func TestWithoutRedisWorkGoesAhead(t *testing.T) {
	t.Parallel()
	c, other, proxy := pair(t)
	require.True(t, other.Lock("job", time.Hour).Take(t.Context()))
	proxy.Cut()
	assert.True(t, c.Lock("job", time.Hour).Take(t.Context()))
}
