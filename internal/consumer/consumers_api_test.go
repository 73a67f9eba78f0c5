package consumer_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/testkit/apptest"
)

const (
	licenses  = "/api/licenses"
	consumers = "/api/consumers"
)

func TestTheAPIKeepsTheLastAdmin(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	c.Admin.Delete(c.Admin.Path()).Fails(t, 409, "last_admin")
	c.Admin.Patch(c.Admin.Path(), `{"active": false}`).Fails(t, 409, "last_admin")
	token := apptest.Data[[]apptest.Token](t, c.Admin.Get(c.Admin.Path()+"/tokens"))[0]
	c.Admin.Delete(c.Admin.Path()+"/tokens/"+token.ID).Fails(t, 409, "last_admin")
}

func TestConsumerLifecycle(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)

	created := c.Admin.Post(consumers, `{"name": "storefront"}`).Is(t, 201)
	want := apptest.Data[apptest.Consumer](t, created)
	assert.Equal(t, want.Path(), created.Header.Get("Location"))
	assert.Equal(t, "local", want.Provider.Name)
	assert.Equal(t, []string{"licenses:read", "licenses:write", "licenses:delete"}, want.Abilities)
	assert.Equal(t, 600, want.RateLimit)
	shop := c.Client(want.Token)
	assert.Equal(t, want.ID, apptest.Me(t, shop).ID)

	want.Token = "" // it is shown once
	assert.Equal(t, want, apptest.Data[apptest.Consumer](t, c.Admin.Get(want.Path())))
	second := c.Admin.Get(consumers + "?per_page=1&page=2")
	assert.Equal(t, []apptest.Consumer{want}, apptest.Data[[]apptest.Consumer](t, second))
	assert.Equal(t, apptest.Meta{Page: 2, PerPage: 1, Total: 2}, second.Meta(t))

	want.Name, want.RateLimit = "shop", 900
	changed := c.Admin.Patch(want.Path(), `{"name": "shop", "rate_limit_per_minute": 900}`)
	assert.Equal(t, want, apptest.Data[apptest.Consumer](t, changed))
	assert.Equal(t, "900", shop.Get("/api/me").Header.Get("X-RateLimit-Limit"))

	c.Admin.Post(consumers, `{"name": "shop"}`).Fails(t, 409, "name_taken")
	c.Admin.Patch(want.Path(), `{"name": "operator"}`).Fails(t, 409, "name_taken")

	c.Admin.Delete(want.Path()).Is(t, 204)
	c.Admin.Get(want.Path()).Fails(t, 404, "not_found")
	shop.Get("/api/me").Fails(t, 401, "unauthenticated")
}

func TestALockedOutConsumerKeepsItsLicenses(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Local()
	made := shop.Issue(t, "shop.example.com")

	c.Admin.Patch(shop.Path(), `{"active": false}`).Is(t, 200)
	shop.Get(licenses).Fails(t, 401, "unauthenticated")

	c.Admin.Patch(shop.Path(), `{"active": true}`).Is(t, 200)
	assert.Equal(t, []apptest.License{made}, shop.Licenses(t))
}

func TestAConsumerThatKeptCallingIsLetInAtOnce(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop, other := c.Local(), c.AddReplica()
	c.Admin.Patch(shop.Path(), `{"active": false}`).Is(t, 200)
	apptest.Eventually(t, "its address is barred", func() bool { return shop.On(other).Get("/api/me").Status == 429 })

	c.Admin.Patch(shop.Path(), `{"active": true}`).Is(t, 200)
	shop.On(other).Get("/api/me").Is(t, 200)
}

func TestLocalLicensesAreNeverStranded(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Local()
	made := shop.Issue(t, "shop.example.com")

	c.Admin.Delete(shop.Path()).Fails(t, 409, "consumer_in_use")
	c.Admin.Patch(shop.Path(), `{"provider": {"name": "statamic", "token": "an-account"}}`).Fails(t, 409, "consumer_in_use")

	shop.Delete(made.Path()).Is(t, 204)
	c.Admin.Delete(shop.Path()).Is(t, 204)
}

func TestAProviderTokenIsNeverShownOrStoredPlain(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Statamic()

	for _, answer := range []apptest.Answer{c.Admin.Get(shop.Path()), c.Admin.Get(consumers), shop.Get("/api/me")} {
		assert.NotContains(t, string(answer.Is(t, 200).Body), shop.Account)
	}
	require.Equal(t, 1, c.Count(t, "consumers WHERE credential IS NOT NULL"))
	const holds = " r WHERE strpos(r::text, $1) > 0 OR strpos(r::text, encode(convert_to($1, 'UTF8'), 'hex')) > 0"
	assert.Zero(t, c.Count(t, "consumers"+holds, shop.Account))
	assert.Zero(t, c.Count(t, "tokens"+holds, shop.Token))
	assert.Equal(t, 1, c.Count(t, "consumers"+holds, shop.Name), "the search finds what is there")

	shop.Issue(t, "shop.example.com")
	shop.Licenses(t)
	assert.Zero(t, c.Redis.Count(shop.Account))
	assert.Zero(t, c.Redis.Count(shop.Token))
}

func TestARejectedProviderTokenCanBeReplaced(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Statamic()
	shop.Issue(t, "old.example.com")

	c.Sim.Revoke(shop.Account)
	shop.Get(licenses).Fails(t, 502, "provider_auth_failed")

	c.Admin.Patch(shop.Path(), `{"provider": {"token": "the-new-account"}}`).Is(t, 200)
	assert.Empty(t, shop.Licenses(t))
	shop.Issue(t, "new.example.com")
	assert.Len(t, c.Sim.Sites("the-new-account"), 1)
}

func TestAConsumerHasOneRateLimitOnAllReplicas(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop, other := c.Local(), c.AddReplica()
	c.Admin.Patch(shop.Path(), `{"rate_limit_per_minute": 2}`).Is(t, 200)

	first := shop.Get("/api/me").Is(t, 200).Header
	assert.Equal(t, "1", first.Get("X-RateLimit-Remaining"))
	assert.Equal(t, "30", first.Get("X-RateLimit-Reset"))
	shop.On(other).Get("/api/me").Is(t, 200)
	shop.Get("/api/me").Fails(t, 429, "rate_limited")
	c.Admin.Get("/api/me").Is(t, 200)
}

func TestAHoldDoesNotFollowAConsumerIntoAnothersAccount(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	held, other := c.Statamic(), c.Statamic()
	c.Admin.Post(held.Path()+"/breaker/hold", "").Is(t, http.StatusOK)
	c.Admin.Patch(held.Path(), `{"provider": {"token": "`+other.Account+`"}}`).Is(t, http.StatusOK)
	assert.Contains(t, string(c.Admin.Get(other.Path()+"/provider-settings").Body), `"held":false`)
}

func TestDeletingAConsumerObeysIfMatch(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Local()
	c.Admin.With("If-Match", `"0"`).Delete(shop.Path()).Fails(t, http.StatusPreconditionFailed, "precondition_failed")
	c.Admin.With("If-Match", c.Admin.Get(shop.Path()).Header.Get("ETag")).Delete(shop.Path()).Is(t, http.StatusNoContent)
}
