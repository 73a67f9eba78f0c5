package httpapi_test

import (
	"fmt"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/testkit/apptest"
)

// withAndWithoutRedis runs a test of limits as they are counted in Redis, and as a replica counts them alone.
func withAndWithoutRedis(t *testing.T, test func(*testing.T, *apptest.Cluster, apptest.Consumer), settings ...string) {
	t.Helper()
	for name, cut := range map[string]bool{"in Redis": false, "alone": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := apptest.Start(t, settings...)
			shop := c.Local()
			if cut {
				c.Redis.Cut()
			}
			test(t, c, shop)
		})
	}
}

func TestAnOfficeBehindOneAddressStartsAndKeepsItsSeats(t *testing.T) {
	t.Parallel()
	const seats = 40
	c := apptest.Start(t, "PUBLIC_RATE=2")
	shop := c.Local()
	shop.Post("/api/plans", `{"code": "office", "name": "Office", "max_activations": 40, "seat_lease": "PT3M"}`).Is(t, 201)
	software := c.Software(shop, shop.Create(t, `{"name": "Office", "plan": "office"}`).Key)
	var desks sync.WaitGroup
	for n := range seats {
		desks.Go(func() {
			desk := software.As(strconv.Itoa(n))
			for _, answer := range []apptest.Answer{desk.Activate(), desk.Certify(), desk.Heartbeat(), desk.Certify()} {
				assert.Equal(t, 200, answer.Status, "%s", answer.Body)
				assert.Equal(t, strconv.Itoa(2+6*seats), answer.Header.Get("X-Ratelimit-Limit"))
			}
		})
	}
	desks.Wait()
}

func TestALoopOnABadKeyLocksOutNoGoodKey(t *testing.T) {
	t.Parallel()
	withAndWithoutRedis(t, func(t *testing.T, c *apptest.Cluster, shop apptest.Consumer) {
		good := c.Software(shop, shop.Create(t, `{"name": "Good"}`).Key)
		bad := c.Software(shop, "not-a-key")
		assert.Equal(t, "not_found", bad.Verdict(t))
		apptest.Eventually(t, "the loop is stopped", func() bool { return bad.As("desk").Activate().Status == 429 })
		apptest.Eventually(t, "malformed calls are stopped", func() bool { return c.Client("").Post("/api/validate", "{").Status == 429 })

		assert.Empty(t, c.Replica.Statements(func() { bad.Certify().Fails(t, 429, "rate_limited") }))
		assert.Equal(t, "valid", good.Verdict(t))
	}, "PUBLIC_RATE=3")
}

func TestAnAddressThatGuessesLearnsNothing(t *testing.T) {
	t.Parallel()
	withAndWithoutRedis(t, func(t *testing.T, c *apptest.Cluster, shop apptest.Consumer) {
		key := shop.Create(t, `{"name": "Good", "max_activations": 1}`).Key
		for n := range 3 {
			assert.Equal(t, "not_found", c.Software(shop, fmt.Sprintf("guess-%d", n)).Verdict(t))
		}
		right := c.Software(shop, key).As("desk").Activate()
		wrong := c.Software(shop, "guess-again").As("desk").Activate()
		assert.Equal(t, wrong.Fails(t, 429, "rate_limited").Detail, right.Fails(t, 429, "rate_limited").Detail)
		for _, header := range []string{"X-Ratelimit-Limit", "X-Ratelimit-Remaining", "X-Ratelimit-Reset"} {
			assert.Equal(t, wrong.Header.Get(header), right.Header.Get(header), header)
		}
		assert.Zero(t, c.Count(t, "activations"))

		elsewhere := c.Software(shop, key).As("desk")
		elsewhere.Client = elsewhere.Client.With("X-Forwarded-For", "192.0.2.7")
		elsewhere.Activate().Is(t, 200)
	}, "PUBLIC_RATE=3", "TRUSTED_PROXIES=127.0.0.1")
}

func TestGuessesAreCountedAcrossReplicasAndInARace(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, "PUBLIC_RATE=5")
	shop := c.Local()
	replicas := []*apptest.Replica{c.Replica, c.AddReplica()}
	var guesses []<-chan apptest.Answer
	for n := range 60 {
		body := fmt.Sprintf(`{"consumer": %q, "key": "guess-%d"}`, shop.ID, n)
		guesses = append(guesses, c.Client("").On(replicas[n%2]).Go("POST", "/api/validate", body))
	}
	answered := 0
	for _, guess := range guesses {
		if apptest.Await(t, guess).Status != 429 {
			answered++
		}
	}
	assert.Equal(t, 5, answered)
}

func TestALeakedKeyIsHeldToItsOwnLimits(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, "PUBLIC_RATE=4", "TRUSTED_PROXIES=127.0.0.1")
	shop := c.Local()
	leaked := c.Software(shop, shop.Create(t, `{"name": "Leaked", "max_activations": 1}`).Key)
	served := 0
	apptest.Eventually(t, "the key is stopped, from any address", func() bool {
		leaked.Client = leaked.Client.With("X-Forwarded-For", fmt.Sprintf("192.0.2.%d", served))
		served++
		return leaked.Post("/api/validate").Status == 429
	})
	assert.InDelta(t, 4+6+1, served, 3)
	assert.Equal(t, "valid", c.Software(shop, shop.Create(t, `{"name": "Other"}`).Key).Verdict(t))

	unlimited := shop.Create(t, `{"name": "Unlimited"}`)
	software := c.Software(shop, unlimited.Key)
	software.As("first").Activate().Is(t, 200)
	c.Exec(t, `UPDATE licenses SET seats = 100000 WHERE id = $1`, unlimited.ID)
	software.As("one too many").Activate().Is(t, 200)
	assert.Equal(t, 1, c.Count(t, "activations"))

	bucket := "kw:rate:new seats:" + unlimited.ID
	now, err := c.KV.Time(t.Context()).Result()
	require.NoError(t, err)
	require.NoError(t, c.KV.Set(t.Context(), bucket, fmt.Sprintf("3000 %d", now.UnixMicro()+apptest.Patience.Microseconds()), 0).Err())
	assert.Contains(t, software.As("another").Activate().Fails(t, 429, "rate_limited").Detail, "3000 new seats")
	software.As("first").Activate().Is(t, 200)
}

func TestAFailedLookUpIsNotChargedToTheAddress(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, "PUBLIC_RATE=2")
	shop := c.Local()
	software := c.Software(shop, shop.Create(t, `{"name": "Good"}`).Key)
	c.Exec(t, `ALTER TABLE meter_counts RENAME TO broken`)
	for range 5 {
		software.Post("/api/validate").Is(t, 500)
	}
}
