package httpapi_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/provider/statamicsim"
	"keyward/internal/testkit/apptest"
)

func TestLicenseLifecycle(t *testing.T) {
	t.Parallel()
	apptest.OnBothProviders(t, func(t *testing.T, _ *apptest.Cluster, newConsumer func() apptest.Consumer) {
		shop := newConsumer()
		assert.Empty(t, shop.Licenses(t))

		created := shop.Post(licenses, `{"name": " 角の店 ", "domains": ["https://Shop.Example.com/", "test.example.net"]}`).Is(t, 201)
		want := apptest.Data[apptest.License](t, created)
		assert.Equal(t, "角の店", want.Name)
		assert.Equal(t, []string{"shop.example.com", "test.example.net"}, want.Domains)
		assert.Equal(t, want.Path(), created.Header.Get("Location"))
		byKey := licenses + "/" + want.Key
		assert.Equal(t, want, apptest.Data[apptest.License](t, shop.Get(want.Path())))
		assert.Equal(t, want, apptest.Data[apptest.License](t, shop.Get(byKey)))

		want.Name = "Renamed"
		assert.Equal(t, want, apptest.Data[apptest.License](t, shop.Patch(want.Path(), `{"name": "Renamed"}`)))
		want.Domains = []string{"moved.example.com"}
		assert.Equal(t, want, apptest.Data[apptest.License](t, shop.Patch(byKey, `{"domain": "moved.example.com"}`)))
		assert.Equal(t, []apptest.License{want}, shop.Licenses(t))

		shop.Delete(want.Path()).Is(t, 204)
		shop.Delete(want.Path()).Is(t, 204)
		shop.Delete(byKey).Is(t, 204)
		shop.Get(want.Path()).Fails(t, 404, "not_found")
		shop.Patch(byKey, `{"name": "Back"}`).Fails(t, 404, "not_found")
		assert.Empty(t, shop.Licenses(t))
	})
}

func TestLicensesArePagedNewestFirst(t *testing.T) {
	t.Parallel()
	apptest.OnBothProviders(t, func(t *testing.T, _ *apptest.Cluster, newConsumer func() apptest.Consumer) {
		shop := newConsumer()
		var made, seen []apptest.License
		for i := range 5 {
			made = append(made, shop.Issue(t, fmt.Sprintf("shop%d.example.com", i)))
		}

		cursor := ""
		for _, size := range []int{2, 2, 1} {
			answer := shop.Get(licenses + "?per_page=2&cursor=" + cursor)
			page := apptest.Data[[]apptest.License](t, answer)
			require.Len(t, page, size)
			seen, cursor = append(seen, page...), answer.Meta(t).NextCursor
			shop.Delete(page[size-1].Path()).Is(t, 204) // a cursor outlives the license that it points at
		}
		assert.Empty(t, cursor)
		assert.ElementsMatch(t, made, seen)
		for i, older := range seen[1:] {
			assert.False(t, older.CreatedAt.After(seen[i].CreatedAt))
		}

		for asked, given := range map[string]int{"": 100, "0": 1, "-3": 1, "501": 500} {
			assert.Equal(t, given, shop.Get(licenses+"?per_page="+asked).Meta(t).PerPage, asked)
		}
	})
}

func TestLicensesAreFilteredByDomain(t *testing.T) {
	t.Parallel()
	apptest.OnBothProviders(t, func(t *testing.T, _ *apptest.Cluster, newConsumer func() apptest.Consumer) {
		shop := newConsumer()
		one := shop.Issue(t, "one.example.com")
		two := apptest.Data[apptest.License](t, shop.Post(licenses, `{"name": "Two", "domains": ["two.example.com", "one.example.com"]}`))

		for query, want := range map[string][]apptest.License{
			"domain=ONE.example.com":            {one, two},
			"production_domain=one.example.com": {one},
			"domain=two.example.com":            {two},
			"domain=example.com":                {},
		} {
			assert.ElementsMatch(t, want, apptest.Data[[]apptest.License](t, shop.Get(licenses+"?"+query)), query)
		}
	})
}

func TestStatamicSellsEachProductionDomainOnce(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Statamic()
	first := shop.Issue(t, "shop.example.com")

	for _, domain := range []string{"shop.example.com", "SHOP.example.com.", "www.shop.example.com"} {
		problem := shop.Post(licenses, `{"name": "Again", "domain": "`+domain+`"}`).Fails(t, 409, "domain_taken")
		assert.Equal(t, first.ID, problem.LicenseID)
	}

	// The check asks the provider, so it sees a site that the cached list lacks.
	require.Len(t, shop.Licenses(t), 1)
	c.Sim.Add(shop.Account, statamicsim.Site{Name: "By hand", Domains: []string{"hand.example.com"}, CreatedAt: time.Now()})
	shop.Post(licenses, `{"name": "Again", "domain": "hand.example.com"}`).Fails(t, 409, "domain_taken")

	shop.Post(licenses, `{"name": "No domain"}`).Fails(t, 422, "validation_failed")
	assert.Equal(t, 1, c.Sim.Calls("POST"))
}

func TestLocalDomainsAreOptionalAndMayRepeat(t *testing.T) {
	t.Parallel()
	shop := apptest.Start(t).Local()

	first, second := shop.Issue(t, "shop.example.com"), shop.Issue(t, "shop.example.com")
	assert.NotEqual(t, first.Key, second.Key)
	assert.Empty(t, apptest.Data[apptest.License](t, shop.Post(licenses, `{"name": "Desktop app"}`)).Domains)
}
