package dashboard_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/testkit/apptest"
)

// usesToken checks that the consumer's writes go to the simulator's account of a token.
func usesToken(t *testing.T, c *apptest.Cluster, shop apptest.Consumer, token string) {
	t.Helper()
	before := len(c.Sim.Sites(token))
	shop.Issue(t, token+".example.com")
	assert.Len(t, c.Sim.Sites(token), before+1)
}

func TestASecretOutlastsARefusalAndIsNeverShown(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	v, shop := signedIn(t, c), c.Statamic()
	mistyped := v.submit(t, v.get(t, "/consumers/"+shop.ID), shop.ID, "provider.token", "second-token", "max_licenses", "6o")
	require.Equal(t, "Must be a whole number.", mistyped.text(".error"))
	c.Admin.Patch(shop.Path(), `{"name": "Renamed"}`).Is(t, http.StatusOK)
	conflict := v.submit(t, mistyped, shop.ID, "max_licenses", "60")
	require.Contains(t, conflict.text("[role=alert]"), "Nothing was saved")
	assert.NotContains(t, mistyped.html+conflict.html, "second-token")

	unticked := v.submit(t, mistyped, shop.ID, "max_licenses", "", "kept.provider.token", "")
	assert.Contains(t, unticked.text("[role=status]"), "You changed nothing")

	saved := v.submit(t, conflict, shop.ID)
	assert.Equal(t, "The settings were saved.", saved.text("[role=status]"))
	usesToken(t, c, shop, "second-token")

	other := c.Statamic()
	kept := conflict.find(`[name="kept.provider.token"][checked]`).AttrOr("value", "")
	assert.Equal(t, http.StatusBadRequest, v.submit(t, v.get(t, "/consumers/"+other.ID), other.ID, "kept.provider.token", kept).status)
}

func TestWhatWasTypedOutlastsTheSession(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	v, shop := signedIn(t, c), c.Statamic()
	// sendSignedOut sends a form after its session has ended, and returns the page that follows signing in.
	sendSignedOut := func(path, ending string, typed ...string) page {
		form := v.get(t, path)
		v.submit(t, form, "/logout")
		login := v.submit(t, form, ending, typed...)
		mistyped := v.submit(t, login, "/login", "token", "kw_mistyped")
		offer := v.submit(t, mistyped, "/login", "token", c.Admin.Token)
		assert.NotContains(t, login.html+mistyped.html+offer.html, "second-token")
		return offer
	}

	offer := sendSignedOut("/consumers/"+shop.ID, shop.ID, "name", "Café & Co", "provider.token", "second-token")
	assert.Zero(t, c.Count(t, "consumers WHERE name = 'Café & Co'"))
	assert.Equal(t, "The settings were saved.", v.submit(t, offer, shop.ID).text("[role=status]"))
	usesToken(t, c, shop, "second-token")

	offer = sendSignedOut("/consumers", "/search", "q", "Café &")
	assert.Contains(t, v.submit(t, offer, "/search").html, "1 consumer found")
	discard := offer.find("main a").AttrOr("href", "")
	assert.Equal(t, http.StatusOK, v.follow(t, page{location: discard}).status)

	v.submit(t, offer, "/logout")
	upload, err := http.NewRequestWithContext(t.Context(), http.MethodPost, v.root+"/consumers/"+shop.ID+"/files/upload", strings.NewReader("--x--"))
	require.NoError(t, err)
	upload.Header.Set("Content-Type", "multipart/form-data; boundary=x")
	login := v.follow(t, v.exchange(t, upload))
	assert.Contains(t, login.text("[role=status]"), "you must send it again")
	assert.Equal(t, http.StatusOK, v.submit(t, login, "/login", "token", c.Admin.Token).status)
}

func TestCancelingAQuestionKeepsTheEdits(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	v, s := signedIn(t, c), stocked(t, c)
	question := v.submit(t, v.get(t, s.page+"/edit"), "/edit", "name", "Long thought over", "expires_at", "2001-01-31T12:00")
	require.Equal(t, "Cancel", question.text("button[name=canceled]"))
	form := v.submit(t, question, "/edit", "canceled", "yes")
	assert.Zero(t, c.Count(t, "licenses WHERE name = 'Long thought over'"))
	assert.Equal(t, "Long thought over", v.confirm(t, v.submit(t, form, "/edit", "expires_at", "2001-01-30T12:00")).text("h1"))
}
