package statamic_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/fault"
	"keyward/internal/license"
	"keyward/internal/provider/statamicsim"
)

func TestEachFollowsPagesAndRetriesOnlyTheOneThatFailed(t *testing.T) {
	t.Parallel()
	d, sim := simulate(t, patient)
	sim.Add(token, make([]statamicsim.Site, 4)...)
	sim.SetPageSize(2)
	sim.Script(http.MethodGet, statamicsim.Fault{}, statamicsim.Fault{Status: http.StatusBadGateway})

	all, pages, err := list(t.Context(), d)
	require.NoError(t, err)
	require.Len(t, all, 5)
	for i, site := range sim.Sites(token) {
		assert.Equal(t, site.Key, all[i].Key)
	}
	assert.Equal(t, 3, pages)
	assert.Equal(t, 4, sim.Calls(http.MethodGet))
}

func TestALostPageFailsTheWholeList(t *testing.T) {
	t.Parallel()
	d, sim := simulate(t, patient)
	sim.Add(token, statamicsim.Site{})
	sim.SetPageSize(1)
	sim.Script(http.MethodGet, statamicsim.Fault{}, statamicsim.Fault{Status: http.StatusInternalServerError})
	assertFault(t, call(t.Context(), d, http.MethodGet), fault.ProviderError)
}

func linkingTo(next string) string { return fmt.Sprintf(`{"data":[],"links":{"next":%q}}`, next) }

func TestTheTokenDoesNotFollowALinkToAnotherHost(t *testing.T) {
	t.Parallel()
	other := statamicsim.New()
	d := answering(t, http.StatusOK, linkingTo(serve(t, other).JoinPath("sites").String()))
	assertFault(t, call(t.Context(), d, http.MethodGet), fault.ProviderError)
	assert.Zero(t, other.Calls(""))
}

func TestALinkThatLoopsOrIsNoURLEndsTheList(t *testing.T) {
	t.Parallel()
	for next, want := range map[string]int{"/api/v1/sites": 1, "?page=2": 2, "%zz": 1} {
		_, pages, err := list(t.Context(), answering(t, http.StatusOK, linkingTo(next)))
		assertFault(t, err, fault.ProviderError)
		assert.Equal(t, want, pages, next)
	}
}

// Taking one of these for an empty account would let a domain be bought twice.
func TestAnAnswerWithoutAWholeListIsNotAnEmptyAccount(t *testing.T) {
	t.Parallel()
	for _, body := range []string{
		``, `null`, `[]`, `{}`, `{"data":null}`, `{"data":{}}`, `{"data":[`, `{"data":[]`, `{"data":[null]}`, `{"data":[{"name":"No key"}]}`,
	} {
		t.Run(body, func(t *testing.T) {
			t.Parallel()
			assertFault(t, call(t.Context(), answering(t, http.StatusOK, body), http.MethodGet), fault.ProviderError)
		})
	}
	assert.NoError(t, call(t.Context(), answering(t, http.StatusOK, `{"data":[]}`), http.MethodGet))
}

func TestOddSitesAreStillListed(t *testing.T) {
	t.Parallel()
	all, _, err := list(t.Context(), answering(t, http.StatusOK, `{"meta":{},"data":[
		{"key":"a","name":"Caf`+"\xe9"+`","domains":["",null,"a.example"],"created_at":"2026-03-04 05:06:07"},
		{"key":"b","name":null,"domains":null,"created_at":"2026-03-04T06:06:07.000000+01:00","plan":"pro"},
		{"key":"c","created_at":"yesterday"}]}`))
	require.NoError(t, err)
	created := time.Date(2026, 3, 4, 5, 6, 7, 0, time.UTC)
	assert.Equal(t, []license.License{
		{ID: license.DeriveID("a"), Key: "a", Name: "Caf\ufffd", Domains: []string{"a.example"}, CreatedAt: created},
		{ID: license.DeriveID("b"), Key: "b", CreatedAt: created},
		{ID: license.DeriveID("c"), Key: "c"},
	}, all)
}
