package app_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/testkit/apptest"
)

func TestTokenLifecycle(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Local()
	list := func() []apptest.Token { return apptest.Data[[]apptest.Token](t, c.Admin.Get(shop.Path()+"/tokens")) }

	token, reporter := c.AddToken(t, shop, `{"name": "reporting", "abilities": ["licenses:read"]}`)
	assert.Regexp(t, "^kw_", token.Secret)
	require.Len(t, list(), 2)
	assert.Equal(t, apptest.Token{ID: token.ID, Name: "reporting", Abilities: []string{"licenses:read"}}, list()[1])

	caller := me(t, reporter)
	assert.Equal(t, shop.ID, caller.ID)
	assert.Equal(t, token.ID, caller.TokenID)
	assert.Equal(t, token.Abilities, caller.Abilities)
	assert.NotNil(t, list()[1].LastUsedAt)

	c.Admin.Delete(c.Admin.Path()+"/tokens/"+token.ID).Fails(t, 404, "not_found")
	reporter.Get(licenses).Is(t, 200)

	c.Admin.Delete(shop.Path()+"/tokens/"+token.ID).Is(t, 204)
	reporter.Get(licenses).Fails(t, 401, "unauthenticated")
	shop.Get(licenses).Is(t, 200)
	assert.Len(t, list(), 1)
}

func TestACachedTokenExpires(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Local()
	expiry := time.Now().Add(3 * time.Second)
	_, brief := c.AddToken(t, shop, fmt.Sprintf(`{"expires_at": %q}`, expiry.Format(time.RFC3339Nano)))

	if answer := brief.Get("/api/me"); time.Now().Before(expiry) {
		answer.Is(t, 200)
	}
	<-time.After(time.Until(expiry))
	assert.Contains(t, brief.Get("/api/me").Fails(t, 401, "unauthenticated").Detail, "expired")
}

func TestTokensFollowTheirConsumerUnlessTheyNameAbilities(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Local()
	_, follower := c.AddToken(t, shop, "{}")
	_, named := c.AddToken(t, shop, `{"abilities": ["licenses:read", "consumers:manage"]}`)
	assert.Equal(t, shop.Abilities, me(t, follower).Abilities)
	named.Get(consumers).Is(t, 200) // more than its consumer has

	c.Admin.Patch(shop.Path(), `{"abilities": ["licenses:read"]}`).Is(t, 200)
	assert.Equal(t, []string{"licenses:read"}, me(t, follower).Abilities)
	named.Get(consumers).Fails(t, 403, "forbidden")

	c.Admin.Patch(shop.Path(), `{"abilities": ["licenses:read", "licenses:write"]}`).Is(t, 200)
	assert.Equal(t, []string{"licenses:read", "licenses:write"}, me(t, follower).Abilities)
	assert.Equal(t, []string{"licenses:read"}, me(t, named).Abilities)
}
