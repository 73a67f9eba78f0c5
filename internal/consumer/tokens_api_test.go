package consumer_test

import (
	"testing"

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

	caller := apptest.Me(t, reporter)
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

func TestATokenIsRefusedFromTheExpiryThatItWasGiven(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Local()
	const expiring = `{"expires_at": "2100-01-01T00:00:00Z"}`
	_, early := c.AddToken(t, shop, expiring)
	early.Get("/api/me").Is(t, 200)

	_, late := c.AddToken(t, shop, expiring)
	c.Exec(t, `UPDATE tokens SET expires_at = now() WHERE expires_at = '2100-01-01T00:00:00Z'`)
	assert.Contains(t, late.Get("/api/me").Fails(t, 401, "unauthenticated").Detail, "expired")
}
