package app_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/provider/statamicsim"
	"keyward/internal/testkit/apptest"
)

func TestAWriteShowsInTheNextReadOnAnotherReplica(t *testing.T) {
	t.Parallel()
	apptest.OnBothProviders(t, func(t *testing.T, c *apptest.Cluster, newConsumer func() apptest.Consumer) {
		writer := newConsumer()
		reader := writer.On(c.AddReplica())
		require.Empty(t, reader.Licenses(t))

		made := writer.Issue(t, "shop.example.com")
		require.Equal(t, []apptest.License{made}, reader.Licenses(t))

		writer.Patch(made.Path(), `{"name": "Renamed"}`).Is(t, 200)
		assert.Equal(t, "Renamed", apptest.Data[apptest.License](t, reader.Get(made.Path())).Name)

		writer.Delete(made.Path()).Is(t, 204)
		assert.Empty(t, reader.Licenses(t))
	})
}

func TestASlowListDoesNotHideAWrite(t *testing.T) {
	t.Parallel()
	for name, readMeanwhile := range map[string]bool{"read before it ends": true, "read after it ends": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := apptest.Start(t)
			writer := c.Statamic()
			reader := writer.On(c.AddReplica())
			arrived, release := c.Hold("GET")
			slow := reader.Go("GET", licenses, "")
			apptest.Await(t, arrived)

			want := []apptest.License{writer.Issue(t, "shop.example.com")}
			if readMeanwhile {
				assert.Equal(t, want, reader.Licenses(t))
			}
			release()
			apptest.Await(t, slow).Is(t, 200)

			assert.Equal(t, want, reader.Licenses(t))
			assert.Equal(t, want, writer.Licenses(t))
		})
	}
}

func TestARevocationHoldsOnEveryReplicaAtOnce(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	other := c.AddReplica()

	for name, revoke := range map[string]func(apptest.Consumer){
		"revoke": func(s apptest.Consumer) {
			c.Admin.Delete(s.Path()+"/tokens/"+apptest.Me(t, s.Client).TokenID).Is(t, 204)
		},
		"lock out": func(s apptest.Consumer) { c.Admin.Patch(s.Path(), `{"active": false}`).Is(t, 200) },
		"delete":   func(s apptest.Consumer) { c.Admin.Delete(s.Path()).Is(t, 204) },
	} {
		shop := c.Statamic()
		there := shop.On(other)
		there.Licenses(t)
		require.Empty(t, other.Statements(func() { there.Licenses(t) }), "%s: the token should be cached", name)

		revoke(shop)
		there.Get(licenses).Fails(t, 401, "unauthenticated")
		shop.Get(licenses).Fails(t, 401, "unauthenticated")
	}
}

func TestFiftyColdReadsMakeOneProviderCall(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Statamic()
	clients := []apptest.Client{shop.Client, shop.On(c.AddReplica())}
	c.Sim.Add(shop.Account, statamicsim.Site{Name: "By hand"})
	for _, client := range clients {
		apptest.Me(t, client)
	}
	c.Sim.Script("GET", statamicsim.Fault{Delay: 500 * time.Millisecond}) // so that the reads overlap

	var reads []<-chan apptest.Answer
	for i := range 50 {
		reads = append(reads, clients[i%2].Go("GET", licenses, ""))
	}
	for _, read := range reads {
		assert.Len(t, apptest.Data[[]apptest.License](t, apptest.Await(t, read)), 1)
	}
	assert.Equal(t, 1, c.Sim.Calls("GET"))
}

func TestAnAccountNeverSeesAnothersLicenses(t *testing.T) {
	t.Parallel()
	apptest.OnBothProviders(t, func(t *testing.T, c *apptest.Cluster, newConsumer func() apptest.Consumer) {
		owner, neighbour := newConsumer(), newConsumer()
		theirs, ours := owner.Issue(t, "shop.example.com"), neighbour.Issue(t, "shop.example.com")

		for _, replica := range []*apptest.Replica{c.Replica, c.AddReplica()} {
			require.Equal(t, []apptest.License{theirs}, owner.On(replica).Licenses(t))
			stranger := neighbour.On(replica)
			assert.Equal(t, []apptest.License{ours}, stranger.Licenses(t))
			for _, path := range []string{theirs.Path(), licenses + "/" + theirs.Key} {
				stranger.Get(path).Fails(t, 404, "not_found")
				stranger.Patch(path, `{"name": "Mine"}`).Fails(t, 404, "not_found")
				stranger.Delete(path).Is(t, 204)
			}
		}
		assert.Equal(t, []apptest.License{theirs}, apptest.Uncached(owner.Client).Licenses(t))
	})
}

func TestConsumersWithOneProviderTokenShareAnAccount(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Statamic()
	office := c.StatamicWith(shop.Account).On(c.AddReplica())
	require.Empty(t, office.Licenses(t))

	made := shop.Issue(t, "shop.example.com")
	assert.Equal(t, []apptest.License{made}, office.Licenses(t))
}
