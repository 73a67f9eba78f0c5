package dashboard_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"keyward/internal/provider/statamicsim"
	"keyward/internal/testkit/apptest"
)

func TestAProviderTokenThatLosesSitesIsAskedAbout(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	v, shop, other, keygen := signedIn(t, c), c.Statamic(), c.Statamic(), c.Keygen()
	shop.Issue(t, "one.example.com")
	other.Issue(t, "other.example.com")
	c.Sim.Revoke("revoked")
	settings := v.get(t, "/consumers/"+shop.ID)
	asks := func(cause string, typed ...string) {
		t.Helper()
		question := v.submit(t, settings, shop.ID, typed...)
		assert.Contains(t, question.text("main"), cause)
		assert.Contains(t, question.text("main"), "Its account has 1 site at Statamic")
	}
	asks("would see 0 sites, in what seems to be another account", "provider.token", "empty")
	asks("would see 1 site, in what seems to be another account", "provider.token", other.Account)
	asks("Statamic refuses the new settings", "provider.token", "revoked")
	asks("to keygen?", "provider.name", "keygen", "provider.token", keygen.Account, "provider.account", keygen.Sim.Slug)
	asks("Keygen refuses the new settings", "provider.name", "keygen", "provider.token", "wrong", "provider.account", keygen.Sim.Slug)
	usesToken(t, c, shop, shop.Account)

	c.Sim.SetFaults(func(statamicsim.Request) statamicsim.Fault {
		return statamicsim.Fault{Status: http.StatusInternalServerError}
	})
	assert.Contains(t, v.submit(t, settings, shop.ID, "provider.token", "unchecked").text("main"), "cannot check the new settings")

	local := c.Local()
	question := v.submit(t, v.get(t, "/consumers/"+local.ID), local.ID, "provider.name", "keygen", "provider.token", "wrong", "provider.account", "nobody")
	assert.Contains(t, question.text("main"), "Keygen refuses")
}

func TestATokenThatSeesPartOfTheSameAccountIsAskedAbout(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	v, shop := signedIn(t, c), c.Statamic()
	ask := func() string {
		t.Helper()
		return v.submit(t, v.get(t, "/consumers/"+shop.ID), shop.ID, "provider.token", "narrow").text("main")
	}
	shop.Issue(t, "one.example.com")
	shop.Issue(t, "two.example.com")
	c.Sim.Add("narrow", c.Sim.Sites(shop.Account)[0])
	assert.Contains(t, ask(), "would see 1 site of the same account, where it now sees 2")
	usesToken(t, c, shop, shop.Account)

	shop = c.Statamic()
	assert.Contains(t, ask(), "another account. Its account has no sites at Statamic, so none are left behind.")
}

func TestOneQuestionCoversATokenAndAbilitiesAndKeepsTheSecret(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	v, shop := signedIn(t, c), c.Statamic()
	shop.Issue(t, "one.example.com")
	question := v.submit(t, v.get(t, "/consumers/"+shop.ID), shop.ID, "provider.token", "second-token", "abilities", "licenses:write")
	assert.Regexp(t, "1 site at Statamic.*narrows 1 token", question.text("main"))

	canceled := v.submit(t, question, shop.ID, "canceled", "yes")
	assert.NotContains(t, question.html+canceled.html, "second-token")
	v.confirm(t, v.submit(t, canceled, shop.ID))
	usesToken(t, c, shop, "second-token")
	shop.Get("/api/licenses").Is(t, http.StatusForbidden)
}

func TestRotatingAProviderTokenAsksNothing(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	v, shop, keygen := signedIn(t, c), c.Statamic(), c.Keygen()
	save := func(id string, typed ...string) string {
		t.Helper()
		return v.submit(t, v.get(t, "/consumers/"+id), id, typed...).text("main")
	}
	const saved = "The settings were saved."
	shop.Issue(t, "one.example.com")
	c.Sim.AddToken(shop.Account, "second")
	c.Sim.AddToken(shop.Account, "third")
	c.Sim.AddToken(shop.Account, "fourth")
	assert.Contains(t, save(shop.ID, "provider.token", "second"), saved)

	c.Sim.Revoke("second")
	assert.Contains(t, save(shop.ID, "provider.token", "stranger"), "another account")
	assert.Contains(t, save(shop.ID, "provider.token", "third"), saved)

	c.Exec(t, `UPDATE consumers SET credential = 'unreadable', account = 'statamic:not-connected-yet' WHERE id = $1`, shop.ID)
	assert.Contains(t, save(shop.ID, "provider.token", "fourth"), saved)

	keygen.AddLicenses(1)
	other := c.Keygen()
	other.AddLicenses(2)
	assert.Contains(t, save(keygen.ID, "provider.account", other.Sim.Slug, "provider.token", other.Account), "2 licenses, in what seems to be another account")
	assert.Contains(t, save(keygen.ID, "provider.account", keygen.Sim.ID), saved)
}
