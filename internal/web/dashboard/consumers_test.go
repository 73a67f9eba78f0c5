package dashboard_test

import (
	"net/http"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/testkit/apptest"
)

func TestAnOldFormChangesOnlyWhatWasChanged(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	v, shop := signedIn(t, c), c.Local()
	old := v.get(t, "/consumers/"+shop.ID)
	c.Admin.Patch(shop.Path(), `{"active": false, "rate_limit_per_minute": 7}`).Is(t, http.StatusOK)

	refused := v.submit(t, old, shop.ID, "name", "Renamed")
	assert.Contains(t, refused.text("[role=alert]"), "Nothing was saved")
	assert.Equal(t, "The settings were saved.", v.submit(t, refused, shop.ID).text("[role=status]"))
	now := apptest.Data[apptest.Consumer](t, c.Admin.Get(shop.Path()))
	assert.Equal(t, "Renamed", now.Name)
	assert.Equal(t, 7, now.RateLimit)
	assert.False(t, now.Active)
}

func TestTheLastAdminCannotRemoveItself(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	v := signedIn(t, c)
	own := v.get(t, "/consumers/"+c.Admin.ID)
	for _, ending := range []string{"/lock-out", "/delete", "/revoke"} {
		assert.Contains(t, v.confirm(t, v.submit(t, own, ending)).text("[role=alert]"), "no token that can manage consumers", ending)
	}
	assert.Contains(t, v.confirm(t, v.submit(t, own, c.Admin.ID, "abilities", "licenses:read")).text("[role=alert]"), "no token that can manage consumers")

	c.AddToken(t, c.Local(), `{"abilities": ["consumers:manage"]}`)
	question := v.submit(t, own, "/lock-out")
	assert.Contains(t, question.html, "your session ends")
	assert.Contains(t, v.confirm(t, question).html, "is locked out.")
}

func TestADoubleClickActsOnceAndShowsTheToken(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	v := signedIn(t, c)
	action, values := v.get(t, "/consumers").form(t, "/consumers", "name", "Twice")
	var clicks [4]page
	var all sync.WaitGroup
	for i := range clicks {
		all.Go(func() { clicks[i] = v.do(t, http.MethodPost, v.below(action), values) })
	}
	all.Wait()
	for _, click := range clicks {
		require.Equal(t, clicks[0].location, click.location)
	}
	token := v.follow(t, clicks[0]).text(".secret")
	made := apptest.Data[apptest.Consumer](t, c.Client(token).Get("/api/me").Is(t, http.StatusOK))
	assert.Equal(t, "Twice", made.Name)
	assert.NotContains(t, v.follow(t, clicks[0]).html, token, "a reload neither shows it nor makes another")
	assert.Equal(t, 1, c.Count(t, "tokens WHERE consumer_id = $1", made.ID))
}

func TestAMistakeStaysAtItsField(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	v := signedIn(t, c)
	again := v.submit(t, v.get(t, "/consumers"), "/consumers", "name", c.Admin.Name, "rate_limit_per_minute", "77")
	assert.Equal(t, "Another consumer has that name.", again.text("label:has([name=name]) .error"))
	assert.Equal(t, "77", again.find("[name=rate_limit_per_minute]").AttrOr("value", ""))

	again = v.submit(t, again, "/consumers", "name", "New", "provider.name", "statamic")
	assert.Equal(t, "Is required for statamic.", again.text(`label:has([name="provider.token"]) .error`))
}

func TestLeavingAProviderSaysWhatStaysBilled(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	v, shop := signedIn(t, c), c.Statamic()
	shop.Issue(t, "one.example.com")
	shop.Issue(t, "two.example.com")
	settings := v.get(t, "/consumers/"+shop.ID)
	assert.Contains(t, v.submit(t, settings, "/delete").html, "2 sites at Statamic. Nothing is deleted there, so Statamic goes on billing")

	question := v.submit(t, settings, shop.ID, "provider.name", "local")
	assert.Contains(t, question.html, "2 sites at Statamic")
	assert.Equal(t, 1, c.Count(t, "consumers WHERE provider = 'statamic'"))
	v.confirm(t, question)
	assert.Zero(t, c.Count(t, "consumers WHERE provider = 'statamic'"))
}

func TestATokenFollowsItsConsumerAndExceptionsShow(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	v, shop := signedIn(t, c), c.Local()
	token := v.submit(t, v.get(t, "/consumers/"+shop.ID), "/tokens", "name", "follower").text(".secret")
	c.Admin.Patch(shop.Path(), `{"abilities": ["consumers:manage"]}`).Is(t, http.StatusOK)
	c.Client(token).Get("/api/consumers").Is(t, http.StatusOK)

	beyond, _ := c.AddToken(t, shop, `{"abilities": ["licenses:delete"]}`)
	assert.Equal(t, "a token has licenses:delete", v.get(t, "/consumers?q="+beyond.ID).text("table .warn"))
	c.Exec(t, `UPDATE tokens SET expires_at = now() WHERE id = $1`, beyond.ID)
	assert.Regexp(t, beyond.ID+".*beyond the consumer.*expired", v.get(t, "/consumers/"+shop.ID).text("table"))
}

func TestRemovingAnAbilityFirstNamesTheTokensThatLoseIt(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	v, shop := signedIn(t, c), c.Statamic()
	c.Admin.Patch(shop.Path(), `{"abilities": ["licenses:read"]}`).Is(t, http.StatusOK)
	_, checkout := c.AddToken(t, shop, `{"name": "checkout", "abilities": ["licenses:read", "licenses:write"]}`)
	c.AddToken(t, shop, `{"name": "cleaner", "abilities": ["licenses:write"]}`)

	saved := v.submit(t, v.get(t, "/consumers/"+shop.ID), shop.ID, "abilities", "licenses:read licenses:delete")
	assert.Equal(t, "The settings were saved.", saved.text("[role=status]"))

	const hit = "Removing licenses:read narrows 2 tokens: default, checkout (for good)."
	assert.Contains(t, v.submit(t, saved, shop.ID, "abilities", "licenses:delete", "provider.name", "local").text("main"), hit)
	question := v.submit(t, saved, shop.ID, "abilities", "licenses:delete")
	assert.Contains(t, question.text("main"), hit)
	assert.Equal(t, []string{"licenses:read", "licenses:write"}, apptest.Me(t, checkout).Abilities)
	v.confirm(t, question)
	assert.Equal(t, []string{"licenses:write"}, apptest.Me(t, checkout).Abilities)
}

func TestAnAdminTunesChecksAndHoldsAnAccount(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	v, shop := signedIn(t, c), c.Statamic()
	shop.Issue(t, "example.com")
	account := v.get(t, "/consumers/"+shop.ID+"/provider")
	assert.Equal(t, "Must be a duration, such as 30s or 5m.", v.submit(t, account, "/provider", "timeout", "soon").text(".error"))
	fitted := v.submit(t, account, "/provider", "timeout", "14s")
	assert.Contains(t, fitted.text("[role=status]"), "at most 1 attempt")
	assert.Contains(t, fitted.text(`label:has([name="attempts"])`), "In force: 1, fitted")
	v.submit(t, fitted, "/provider", "timeout", "")
	v.submit(t, account, "/provider", "attempts", "1", "breaker.window", "30 s")
	v.submit(t, account, "/provider", "rate", "5")
	assert.Contains(t, v.submit(t, account, "/provider", "rate", "6").text(".error"), "Someone else has changed this")
	assert.Contains(t, string(c.Admin.Get(shop.Path()+"/provider-settings").Body), `"overrides":{"attempts":1,"rate":5,"breaker":{"window":"30s"}}`)

	assert.Equal(t, "The token works, and sees 1 site.", v.submit(t, account, "/check").text("[role=status]"))
	held := v.confirm(t, v.submit(t, account, "/hold"))
	shop.Post("/api/licenses", `{"name": "x", "domain": "x.example.com"}`).Fails(t, http.StatusGatewayTimeout, "provider_unavailable")
	c.Sim.Revoke(shop.Account)
	assert.Contains(t, v.submit(t, v.submit(t, held, "/reset"), "/check").text("[role=alert]"), "rejects the token")
}
