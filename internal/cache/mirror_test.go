package cache_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/cache"
	"keyward/internal/fault"
	"keyward/internal/license"
)

func (*account) Now(context.Context) time.Time { return time.Now().Truncate(time.Microsecond) }

func (a *account) After(context.Context, string, time.Time) ([]license.Written, error) {
	return a.written, a.historyErr
}

// mirrored waits for the account's mirror, and returns its first page.
func (a *account) mirrored(t *testing.T, c *cache.Cache, q license.Query) license.Page {
	t.Helper()
	_, _, err := c.MirrorAfter(t.Context(), a.ref(), time.Time{})
	require.NoError(t, err)
	list, _, err := c.ReadMirror(t.Context(), a.ref())
	require.NoError(t, err)
	q.Limit = 10
	return list.Page(q, cache.Narrowing{})
}

func TestMirrors(t *testing.T) {
	t.Parallel()
	check(t, map[string]func(*testing.T, *account){
		"callers are told to come back while one replica fetches": func(t *testing.T, a *account) {
			release := make(chan struct{})
			a.meanwhile = func() { <-release }
			replicas := []*cache.Cache{a.replica(t, lasting), a.replica(t, lasting)}
			for _, c := range replicas {
				_, _, err := c.ReadMirror(t.Context(), a.ref())
				assert.True(t, fault.Is(err, fault.ProviderBusy), err)
				assert.Positive(t, fault.From(err).RetryAfter)
				c.Invalidate(t.Context(), a.id)
			}
			close(release)
			for _, c := range replicas {
				assert.Equal(t, 1, a.mirrored(t, c, license.Query{}).Total)
			}
			assert.EqualValues(t, 1, a.fetches.Load())
		},
		"a list that was slow to fetch outlives the TTL, and cannot be demanded": func(t *testing.T, a *account) {
			expired := lasting
			expired.TTL = func(string) time.Duration { return 0 }
			expired.PeerWait = 0
			a.morePages = 1
			a.meanwhile = func() { time.Sleep(500 * time.Millisecond) }
			c := a.replica(t, expired)
			a.mirrored(t, c, license.Query{})
			_, _, err := c.FetchMirror(t.Context(), a.ref())
			assert.True(t, fault.Is(err, fault.UnsupportedByProvider), err)
			assert.EqualValues(t, 1, a.fetches.Load())
		},
		"a list that ended early is not kept": func(t *testing.T, a *account) {
			a.err = errDown
			c := a.replica(t, lasting)
			for range 2 {
				_, _, err := c.MirrorAfter(t.Context(), a.ref(), time.Time{})
				assert.True(t, fault.Is(err, fault.ProviderError), err)
			}
			_, _, err := c.ReadMirror(t.Context(), a.ref())
			assert.Error(t, err)
		},
		"none is served without the writes since its fetch": func(t *testing.T, a *account) {
			c := a.replica(t, lasting)
			a.mirrored(t, c, license.Query{})
			c.Invalidate(t.Context(), a.id)
			a.historyErr = assert.AnError
			_, _, err := c.ReadMirror(t.Context(), a.ref())
			assert.True(t, fault.Is(err, fault.ServiceUnavailable), err)
		},
		"a license expires by the clock, which changes the version": func(t *testing.T, a *account) {
			end := time.Now().Add(100 * time.Millisecond)
			a.sites[0].Terms = &license.Terms{Status: license.Active, ExpiresAt: &end}
			c := a.replica(t, lasting)
			before := a.mirrored(t, c, license.Query{Status: license.Expired})
			time.Sleep(time.Until(end))
			after := a.mirrored(t, c, license.Query{Status: license.Expired})
			assert.Equal(t, 1, after.Total)
			assert.Equal(t, before.Total == after.Total, before.Version == after.Version)
		},
	})
}
