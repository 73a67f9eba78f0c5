package keygen_test

import (
	"encoding/json"
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/provider/keygensim"
	"keyward/internal/provider/simulator"
	"keyward/internal/testkit/apptest"
)

func TestThroughTheAPI(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)

	t.Run("a term that has not started does not pass for one that never ends", func(t *testing.T) {
		vendor := c.Keygen()
		vendor.Policy = vendor.Sim.AddPolicy(keygensim.Policy{Name: "Trial", Duration: 14 * day, ExpirationBasis: "FROM_FIRST_USE"})
		made := vendor.Issue(t, "Ada")
		type terms struct {
			WaitingTerm string `json:"waiting_term"`
		}
		assert.Equal(t, terms{"P14D"}, apptest.Data[terms](t, vendor.Get(made.Path())))
		assert.Equal(t, []terms{{"P14D"}}, apptest.Data[[]terms](t, vendor.Get("/api/licenses")))
		assert.Equal(t, terms{}, apptest.Data[terms](t, vendor.Patch(made.Path(), `{"expires_at": "2090-01-01T00:00:00Z"}`)))
	})

	t.Run("a write and its replay show a license as a get does", func(t *testing.T) {
		vendor := c.Keygen()
		made := vendor.Issue(t, "Ada")
		for range 2 {
			written := apptest.Data[json.RawMessage](t, vendor.Keyed("rename").Patch(made.Path(), `{"name": "Grace"}`))
			assert.JSONEq(t, string(apptest.Data[json.RawMessage](t, apptest.Uncached(vendor.Client).Get(made.Path()))), string(written))
		}
	})

	t.Run("a signed key finds its license, and reaches no log", func(t *testing.T) {
		vendor := c.Keygen()
		const key = "key/eyJhY2NvdW50IjoxfQ==.c2lnbmF0dXJl+/=="
		vendor.Sim.Add(keygensim.License{Key: key, Policy: vendor.Policy.ID})
		path := "/api/licenses/" + url.PathEscape(key)

		c.KeygenSim.Script(http.MethodGet, simulator.Fault{Status: http.StatusBadRequest})
		vendor.Get(path).Fails(t, http.StatusBadGateway, "provider_error")
		vendor.Get(path+"x").Fails(t, http.StatusNotFound, "not_found")
		assert.Equal(t, key, apptest.Data[apptest.License](t, vendor.Patch(path, `{"name": "Ada"}`)).Key)
		assert.NotContains(t, c.Logs(), "eyJhY2NvdW50")
	})

	t.Run("a suspension outlasts the ban of a license's owner", func(t *testing.T) {
		vendor := c.Keygen()
		banned := vendor.Sim.Add(keygensim.License{Policy: vendor.Policy.ID, Banned: true})[0]
		vendor.Post("/api/licenses/"+banned.Key+"/suspend", "").Is(t, http.StatusOK)
		assert.True(t, vendor.Sim.Licenses()[0].Suspended)
	})

	t.Run("an account that is gone does not settle a lost delete", func(t *testing.T) {
		vendor := c.Keygen()
		made := vendor.Issue(t, "Ada")
		arrived, hold := make(chan struct{}, 1), make(chan struct{})
		c.KeygenSim.Script(http.MethodDelete, simulator.Fault{Arrived: arrived, Hold: hold, Reset: true})
		deleting := vendor.Go(http.MethodDelete, made.Path(), "")
		<-arrived
		vendor.Sim.Close()
		close(hold)

		answer := <-deleting
		require.GreaterOrEqual(t, answer.Status, http.StatusBadRequest, "%s", answer.Body)
		assert.Zero(t, c.Count(t, `operations WHERE consumer_id = $1 AND kind = 'delete' AND state = 'succeeded'`, vendor.ID))
		assert.Len(t, vendor.Sim.Licenses(), 1)
	})
}
