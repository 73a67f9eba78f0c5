package dashboard_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"keyward/internal/provider/statamicsim"
	"keyward/internal/testkit/apptest"
)

func TestTheSettleFormExplainsItselfAndARefusedRulingCanBeForced(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, reconcileSoon)
	shop, op := needsReview(t, c)
	c.Exec(t, `UPDATE operations SET settle_at = '2099-01-02 03:04:05Z'`)
	v := signedIn(t, c)
	p := v.get(t, "/operations")
	for _, advice := range []string{"Sign in at Statamic", "only if you looked after 2099-01-02 03:04:05 UTC", "a second site"} {
		assert.Contains(t, p.text("dl"), advice)
	}
	assert.Contains(t, v.submit(t, p, "/settle").text("form[action$=settle] .error"), "Must be")

	p = v.submit(t, p, "/settle", "status", "failed")
	assert.Contains(t, p.text(".notice.bad"), "settle window")
	assert.Contains(t, v.submit(t, p, "/settle", "force", "on").text(".notice.good"), "had no effect")
	shop.Outcome(t, op, "failed")
}

func TestAnUnknownUpdateSaysWhatHappensNextAndShowsItsChange(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, "SETTLE_WINDOW=1h", reconcileSoon)
	v, shop := signedIn(t, c), c.Statamic()
	made := shop.Issue(t, "shop.example.com")
	c.Sim.Script(http.MethodPatch, statamicsim.Fault{Status: 500})
	shop.Patch(made.Path(), `{"name": "Renamed"}`).Is(t, 502)
	assert.Regexp(t, `will resolve this by 20\S+ \S+ UTC`, v.get(t, "/operations").text(".next-step"))

	c.Sim.Revoke(shop.Account)
	p := v.awaitText(t, "/operations", "dl", "shows the change")
	assert.Contains(t, p.text("table"), "Name: from “shop.example.com” to “Renamed”")
	assert.NotContains(t, p.html, made.Key)

	own := signedInWith(t, c, shop.Token).get(t, "/consumers/"+shop.ID+"/operations")
	assert.Contains(t, own.text("table"), "An admin has to look")
	assert.Zero(t, own.find(`form[action$=settle], a[href^="/admin/requests"]`).Length())
}

func TestOperationsAreFoundAndLinkedToTheirRequests(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	v, shop, other := signedIn(t, c), c.Statamic(), c.Statamic()
	request := shop.Post("/api/licenses", `{"name": "Shop", "domain": "www.shop.example.com"}`).Is(t, 201).RequestID()
	op := apptest.Data[[]apptest.Operation](t, shop.Get("/api/operations"))[0]
	other.Issue(t, "other.example.com")
	all, stranger := v.get(t, "/operations"), signedInWith(t, c, other.Token)
	theirs := stranger.get(t, "/consumers/"+other.ID+"/operations?consumer_id="+shop.ID)
	assert.NotContains(t, theirs.html, op.ID)
	for _, typed := range []string{op.ID, " shop.example.com", "https://WWW.shop.example.com/cp", request, shop.ID} {
		assert.Equal(t, op.ID, v.submit(t, all, "/operations", "q", typed).text("table span.id"), typed)
		assert.Empty(t, stranger.submit(t, theirs, "/operations", "q", typed).text("table span.id"), typed)
	}
	assert.Empty(t, v.submit(t, all, "/operations", "q", "two words").text("table span.id"))

	link := v.get(t, "/operations?id="+op.ID).find("table a:contains(request)").AttrOr("href", "")
	logged := v.awaitText(t, v.below(link), "table", request)
	assert.Equal(t, "/admin/operations?id="+op.ID, logged.find("table a:contains(operation)").AttrOr("href", ""))
}

func TestAQueuedWriteIsCanceledByWhoMayWrite(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop, other := c.Statamic(), c.Statamic()
	c.Admin.Post("/api/admin/breakers/statamic/hold", "").Is(t, 200)
	op := apptest.Data[apptest.Operation](t, shop.Async().Post("/api/licenses", `{"name": "Shop", "domain": "shop.example.com"}`))
	list, cancel := "/consumers/"+shop.ID+"/operations", "/operations/"+op.ID+"/cancel"

	token, _ := c.AddToken(t, shop, `{"name": "reader", "abilities": ["licenses:read"]}`)
	reader := signedInWith(t, c, token.Secret)
	assert.Zero(t, reader.get(t, list).find("form[action$=cancel]").Length())
	assert.Equal(t, 403, reader.do(t, http.MethodPost, "/consumers/"+shop.ID+cancel, nil).status)
	assert.Equal(t, 404, signedInWith(t, c, other.Token).do(t, http.MethodPost, "/consumers/"+other.ID+cancel, nil).status)

	v := signedInWith(t, c, shop.Token)
	assert.Contains(t, v.submit(t, v.get(t, list), "/cancel").text(".notice"), "is canceled")
	shop.Outcome(t, op, "canceled")
	assert.Regexp(t, `Canceled at \S+ \S+ UTC by \S+ of `, v.get(t, list).text("table"))
}

func TestAKeyThatCannotBeCheckedIsAskedAboutAndCanBeCorrected(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, reconcileSoon)
	shop, op := needsReview(t, c)
	v := signedIn(t, c)
	form := v.get(t, "/operations")
	for _, mistaken := range []string{"shop.example.com", "https://shop.example.com/", "shop", op.ID} {
		assert.Contains(t, v.submit(t, form, "/settle", "status", "succeeded", "key", mistaken).text(".error"), "Must be the license's key", mistaken)
	}
	question := v.submit(t, form, "/settle", "status", "succeeded", "key", "mistyped")
	assert.Contains(t, question.text("main"), "The client gets “mistyped” as the key of shop.example.com")
	shop.Outcome(t, op, "needs_review")

	settled := v.confirm(t, question)
	assert.Equal(t, "Correct the ruling", settled.text("table summary"))
	assert.Contains(t, settled.text("table details"), "To replace the key that the client was given.")
	assert.Contains(t, v.submit(t, settled, "/settle", "status", "succeeded").text("[role=status]"), "nothing was changed")
	corrected := v.confirm(t, v.submit(t, settled, "/settle", "status", "succeeded", "key", "rightkey"))
	assert.Contains(t, corrected.text("[role=status]"), "Corrected")
	assert.Equal(t, "rightkey", shop.Outcome(t, op, "succeeded").License.Key)

	assert.Contains(t, v.submit(t, settled, "/settle", "status", "failed").text("[role=alert]"), "Someone else has corrected")
	v.submit(t, corrected, "/settle", "status", "failed")
	shop.Outcome(t, op, "failed")
	assert.Zero(t, signedInWith(t, c, shop.Token).get(t, "/consumers/"+shop.ID+"/operations").find("form[action$=settle]").Length())
}

func TestAnOldSettleFormOverturnsNoRuling(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, reconcileSoon)
	shop, op := needsReview(t, c)
	v := signedIn(t, c)
	old := v.get(t, "/operations")
	v.confirm(t, v.submit(t, old, "/settle", "status", "succeeded", "key", "somekey", "force", "on"))
	assert.Contains(t, v.submit(t, old, "/settle", "status", "failed", "force", "on").text("[role=alert]"), "Someone else has settled")
	shop.Outcome(t, op, "succeeded")
}
