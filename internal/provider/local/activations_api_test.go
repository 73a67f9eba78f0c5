package local_test

import (
	"fmt"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/testkit/apptest"
	"keyward/internal/testkit/testenv"
)

func seatsOf(t *testing.T, vendor apptest.Consumer, l apptest.License) []apptest.Activation {
	t.Helper()
	return apptest.Data[[]apptest.Activation](t, vendor.Get(l.Path()+"/activations"))
}

func TestTheSeatLimitHoldsInARaceOverTwoReplicas(t *testing.T) {
	t.Parallel()
	database := testenv.Database(t)
	_, err := testenv.Pool(t, database).Exec(t.Context(), `DO $$ BEGIN
		EXECUTE format('ALTER DATABASE %I SET default_transaction_isolation = "repeatable read"', current_database()); END $$`)
	require.NoError(t, err)
	c := apptest.StartOn(t, database, "PUBLIC_RATE=100000")
	shop, replicas := c.Local(), []*apptest.Replica{c.Replica, c.AddReplica()}
	rush := func(n int, fingerprint func(int) string) (statuses map[int]int, seats int) {
		l := shop.Create(t, `{"name": "Shop", "max_activations": 1}`)
		// Inserts wait behind this lock, so the replicas are sure to overlap.
		gate, err := c.DB.Begin(t.Context())
		require.NoError(t, err)
		defer func() { _ = gate.Rollback(t.Context()) }()
		_, err = gate.Exec(t.Context(), "LOCK activations IN SHARE MODE")
		require.NoError(t, err)

		answers := make([]apptest.Answer, n)
		var all sync.WaitGroup
		for i := range answers {
			all.Go(func() { answers[i] = c.Software(shop, l.Key).On(replicas[i%2]).As(fingerprint(i)).Activate() })
		}
		apptest.Eventually(t, "both replicas wait", func() bool {
			return c.Count(t, "pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'") == 2
		})
		require.NoError(t, gate.Commit(t.Context()))
		all.Wait()
		statuses = map[int]int{}
		for _, a := range answers {
			statuses[a.Status]++
		}
		return statuses, len(seatsOf(t, shop, l))
	}

	statuses, seats := rush(60, strconv.Itoa)
	assert.Equal(t, map[int]int{200: 1, 409: 59}, statuses)
	assert.Equal(t, 1, seats)

	statuses, seats = rush(20, func(int) string { return "the same" })
	assert.Equal(t, map[int]int{200: 20}, statuses)
	assert.Equal(t, 1, seats)
}

func TestALowerLimitKeepsTheOldestSeatsAndAdmitsNoMore(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Local()
	l := shop.Create(t, `{"name": "Shop", "max_activations": 2}`)
	software := c.Software(shop, l.Key)
	first := apptest.Data[apptest.Activation](t, software.As("a").Activate())
	software.As("b").Activate().Is(t, 200)
	shop.Patch(l.Path(), `{"max_activations": 1}`).Is(t, 200)

	assert.Equal(t, first, apptest.Data[apptest.Activation](t, software.As("a").Activate()))
	assert.Equal(t, "not_activated", software.As("b").Verdict(t))
	software.As("c").Activate().Fails(t, 409, "activation_limit")
	for range 2 {
		shop.Delete(l.Path()+"/activations/"+first.ID).Is(t, 204)
	}
	assert.Equal(t, "not_activated", software.As("a").Verdict(t))
	software.As("c").Activate().Is(t, 200)
}

func TestSeatsAreImportedWhateverTheStatusAndPaged(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Local()
	l := shop.Create(t, `{"name": "Shop", "max_activations": 3, "suspended": true}`)
	path := l.Path() + "/activations"
	var want []apptest.Activation
	for _, year := range []int{2022, 2021, 2020} {
		got := apptest.Data[apptest.Activation](t, shop.Post(path, fmt.Sprintf(
			`{"fingerprint": "%d", "domain": "Shop.Example.com", "label": "LicenseeService", "created_at": "%[1]d-01-01T00:00:00Z"}`, year)).Is(t, 201))
		want = append(want, apptest.Activation{
			ID: got.ID, Fingerprint: strconv.Itoa(year), Domain: "shop.example.com", Label: "LicenseeService",
			CreatedAt: time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC),
		})
	}
	shop.Post(path, `{"fingerprint": "fourth"}`).Fails(t, 409, "activation_limit")
	assert.Contains(t, shop.Post(path, "{}").Fails(t, 422, "validation_failed").Errors, "fingerprint")
	shop.Delete(shop.Create(t, `{"name": "Other"}`).Path()+"/activations/"+want[0].ID).Is(t, 204)
	c.Local().Delete(path+"/"+want[0].ID).Fails(t, 404, "not_found")

	page := shop.Get(path + "?per_page=2")
	assert.Equal(t, want[:2], apptest.Data[[]apptest.Activation](t, page))
	assert.Equal(t, want[2:], apptest.Data[[]apptest.Activation](t, shop.Get(path+"?cursor="+page.Meta(t).NextCursor)))
	shop.Delete(l.Path()).Is(t, 204)
	assert.Zero(t, c.Count(t, "activations"))
}
