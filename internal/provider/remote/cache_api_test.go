package remote_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/provider/statamicsim"
	"keyward/internal/testkit/apptest"
)

func TestAnUnchangedListIsNotSentAgain(t *testing.T) {
	t.Parallel()
	apptest.OnBothProviders(t, func(t *testing.T, _ *apptest.Cluster, newConsumer func() apptest.Consumer) {
		shop := newConsumer()
		made := shop.Issue(t, "shop.example.com")
		etag := shop.Get(licenses).Is(t, 200).Header.Get("ETag")
		holder := shop.With("If-None-Match", etag)

		assert.Equal(t, etag, holder.Get(licenses).Is(t, 304).Header.Get("ETag"))
		shop.With("If-None-Match", `"other", `+etag).Get(licenses).Is(t, 304)
		holder.Get(licenses+"?domain=other.example.com").Is(t, 200)

		shop.Patch(made.Path(), `{"name": "Renamed"}`).Is(t, 200)
		assert.NotEqual(t, etag, holder.Get(licenses).Is(t, 200).Header.Get("ETag"))
	})
}

func TestListsAreCompressedOnRequest(t *testing.T) {
	t.Parallel()
	apptest.OnBothProviders(t, func(t *testing.T, _ *apptest.Cluster, newConsumer func() apptest.Consumer) {
		shop := newConsumer()
		for i := range 12 {
			shop.Issue(t, fmt.Sprintf("shop%d.example.com", i))
		}

		plain := shop.Get(licenses).Is(t, 200)
		zipped := shop.With("Accept-Encoding", "gzip").Get(licenses).Is(t, 200)
		assert.Empty(t, plain.Header.Get("Content-Encoding"))
		assert.Equal(t, "gzip", zipped.Header.Get("Content-Encoding"))
		assert.Contains(t, zipped.Header.Get("Vary"), "Accept-Encoding")
		assert.Equal(t, string(plain.Body), string(zipped.Body))
	})
}

func TestOutsideReadsSayWhatTheCacheDid(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Statamic()
	site := c.Sim.Add(shop.Account, statamicsim.Site{Name: "By hand"})[0]

	cold, warm, one := shop.Get(licenses), shop.Get(licenses), shop.Get(licenses+"/"+site.Key)
	assert.Contains(t, cold.Header.Get("Cache-Status"), "fwd=")
	assert.Contains(t, warm.Header.Get("Cache-Status"), "hit")
	assert.Contains(t, one.Header.Get("Cache-Status"), "hit")
	assert.Equal(t, 1, c.Sim.Calls("GET"))

	meta := warm.Meta(t)
	assert.Equal(t, cold.Meta(t), meta)
	assert.Equal(t, 1, meta.Total)
	assert.False(t, meta.Stale)
	assert.NotZero(t, meta.FetchedAt)
	assert.Equal(t, meta.FetchedAt, one.Meta(t).FetchedAt)

	assert.Empty(t, c.Local().Get(licenses).Is(t, 200).Header.Get("Cache-Status"))
}

func TestNoCacheIsFreshOrAnError(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Statamic()
	auditor := apptest.Uncached(shop.Client)
	require.Empty(t, shop.Licenses(t))

	c.Sim.Add(shop.Account, statamicsim.Site{Name: "By hand"})
	assert.Empty(t, shop.Licenses(t))
	found := auditor.Licenses(t)
	require.Len(t, found, 1)

	apptest.FailAll(c, statamicsim.Fault{Status: 500})
	auditor.Get(licenses).Fails(t, 502, "provider_error")
	auditor.Get(found[0].Path()).Fails(t, 502, "provider_error")
	shop.Get(licenses).Is(t, 200)
}

func TestAFailedWriteInvalidatesTheList(t *testing.T) {
	t.Parallel()
	c, shop := apptest.StartJournal(t)
	made := shop.Issue(t, "first.example.com")
	require.Len(t, shop.Licenses(t), 1)

	apptest.UnknownWrite(t, c, apptest.FailAfterCommit, shop.Client, "PATCH", made.Path(), `{"name": "Renamed"}`)
	assert.Equal(t, "Renamed", shop.Licenses(t)[0].Name)

	apptest.UnknownWrite(t, c, apptest.FailAfterCommit, shop.Client, "DELETE", made.Path(), "")
	assert.Empty(t, shop.Licenses(t))

	apptest.UnknownCreate(t, c, apptest.FailAfterCommit, shop.Client)
	assert.Len(t, shop.Licenses(t), 1)
	assert.Equal(t, 2, c.Sim.Calls("POST"), "a create is never sent again")
}

func TestAWarmListTakesOneRedisRoundTripAndNothingElse(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Statamic()
	shop.Issue(t, "shop.example.com")
	shop.Licenses(t)

	const reads = 10
	trips, calls := c.RedisTrips(), c.Sim.Calls("")
	assert.Empty(t, c.Replica.Statements(func() {
		for range reads {
			assert.Len(t, shop.Licenses(t), 1)
		}
	}))
	assert.Equal(t, reads, c.RedisTrips()-trips)
	assert.Equal(t, calls, c.Sim.Calls(""))
}
