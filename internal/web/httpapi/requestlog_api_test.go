package httpapi_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/provider/statamicsim"
	"keyward/internal/testkit/apptest"
	"keyward/internal/testkit/rig"
)

type loggedRequest struct {
	RequestID  string  `json:"request_id"`
	Method     string  `json:"method"`
	Route      string  `json:"route"`
	Status     int     `json:"status"`
	DurationMS float64 `json:"duration_ms"`
	ProviderMS float64 `json:"provider_ms"`
	ConsumerID string  `json:"consumer_id"`
	Code       string  `json:"code"`
}

func TestRequestsAreRecordedAndFiltered(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Statamic()
	created := shop.Post(licenses, `{"name": "Shop", "domain": "shop.example.com"}`)
	read := shop.Get(licenses + "/" + apptest.Data[apptest.License](t, created).Key)
	missing := shop.Get(licenses + "/lic_missing")
	refused := c.Client("").Get(licenses)
	c.AwaitCount(t, 5, "requests") // with the one that made the consumer

	find := func(query string) []loggedRequest {
		return apptest.Data[[]loggedRequest](t, c.Admin.Get(requestLog+"?"+query))
	}
	byShop := "consumer_id=" + shop.ID
	nextPage := byShop + "&cursor=" + c.Admin.Get(requestLog+"?per_page=2&"+byShop).Meta(t).NextCursor
	for query, want := range map[string][]apptest.Answer{
		byShop:                           {missing, read, created},
		nextPage:                         {created},
		byShop + "&status=200":           {read},
		"status=401":                     {refused},
		"request_id=" + read.RequestID(): {read},
		"consumer_id=con_nobody":         {},
	} {
		found := find(query)
		require.Len(t, found, len(want), query)
		for i, answer := range want {
			assert.Equal(t, answer.RequestID(), found[i].RequestID, query)
		}
	}

	rows := find(byShop)
	assert.Positive(t, rows[2].ProviderMS)
	assert.GreaterOrEqual(t, rows[2].DurationMS, rows[2].ProviderMS)
	assert.Equal(t, loggedRequest{
		RequestID: missing.RequestID(), Method: "GET", Route: "/api/licenses/{license}", Status: 404,
		DurationMS: rows[0].DurationMS, ConsumerID: shop.ID, Code: "not_found",
	}, rows[0])
	assert.Empty(t, find("status=401")[0].ConsumerID)
}

func TestReplicasAddUpToOneCountOfTraffic(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop, other := c.Statamic(), c.AddReplica()
	for range 3 {
		shop.Get(licenses).Is(t, 200)
		shop.On(other).Get(licenses).Is(t, 200)
	}
	c.AwaitCount(t, 1, `(SELECT FROM traffic WHERE route = 'GET /api/licenses'
		HAVING sum(requests) = 6 AND sum(cache_misses) = 1 AND sum(cache_hits) = 5) sums`)
}

func TestAPauseBetweenRetriesIsTheProvidersTime(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, "PROVIDER_MAX_WAIT=2s")
	c.Sim.Script("GET", statamicsim.Fault{Status: 429, RetryAfter: "1"})
	c.Statamic().Issue(t, "shop.example.com")
	c.AwaitCount(t, 1, "requests WHERE provider_us >= 1000000")
}

func TestRequestsWithoutATokenCannotFillTheLog(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, "PUBLIC_RATE=100000")
	vendor := c.Local()
	software := c.Software(vendor, vendor.Issue(t, "example.com").Key)
	anyone := c.Client("")
	const flood = 300
	for range flood {
		anyone.Get("/healthz")
		for _, page := range []string{"/admin/login", "/portal/x"} {
			_, err := rig.Request{Path: page}.Send(t.Context(), http.DefaultClient, c.Replica.URL, "")
			require.NoError(t, err)
		}
		anyone.Do("OPTIONS", "/api/validate", "")
		c.Software(vendor, "wrong-key").As("desk").Heartbeat()
		software.Post("/api/validate")
	}
	c.AwaitCount(t, 1, `(SELECT FROM traffic WHERE route = 'POST /api/validate' HAVING sum(requests) = $1) sums`, flood)
	// The flood may span two minutes, each with a sample of 100.
	assert.Zero(t, c.Count(t, `(SELECT FROM requests GROUP BY method, route HAVING count(*) > 260) routes`))
}
