package dashboard_test

import (
	"net/http"
	"testing"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/assert"

	"keyward/internal/provider/statamicsim"
	"keyward/internal/testkit/apptest"
)

func TestPagesShowNamesInPlaceOfIDs(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	v, s, gone := signedIn(t, c), stocked(t, c), c.Local()
	c.Admin.Patch(s.Path(), `{"name": "Acme"}`).Is(t, http.StatusOK)
	c.Admin.Patch(gone.Path(), `{"name": "Bygone"}`).Is(t, http.StatusOK)
	c.Admin.Delete(gone.Path()).Is(t, http.StatusNoContent)
	c.Admin.Post(s.Path()+"/webhooks", `{"url": "http://127.0.0.1:1/private", "events": ["plan.deleted"]}`).Is(t, http.StatusCreated)
	token, _ := c.AddToken(t, s.Consumer, `{"name": "Billing"}`)
	// This event has no name for its subject, nor for its actor.
	c.Exec(t, `INSERT INTO events (id, type, consumer_id, subject_id, actor, details) VALUES ('evt_old', 'consumer.cap_reached', $1, $1,
		json_build_object('type', 'token', 'consumer_id', $1::text, 'token_id', $2::text), '{}')`, s.ID, token.ID)

	asked := v.submit(t, v.get(t, s.base), token.ID+"/revoke")
	assert.Equal(t, "Revoke the token Billing of Acme?", asked.text("h1"))
	assert.Equal(t, "The token Billing was revoked.", v.confirm(t, asked).text(".notice.good"))

	events := v.get(t, "/events")
	events.find("table small").Remove() // These list the ids on purpose.
	assert.NotRegexp(t, `(tok|con|whk|lic|pln)_`, events.text("table"))
	for _, want := range []string{"Acme reached its cap", "Billing of Acme", "Bygone (deleted)", "Added the webhook http://127.0.0.1:1/private"} {
		assert.Contains(t, events.text("table"), want)
	}
	assert.Contains(t, v.get(t, "/requests?consumer_id="+s.ID).text("main"), "Only consumer Acme.")
	assert.Contains(t, v.get(t, "/events?subject_id="+s.license.ID).text("main"), "Only subject Café Müller.")

	own := signedInWith(t, c, s.Token)
	assert.NotContains(t, own.get(t, s.base+"/events").html, "/private", "an admin added that webhook")
	assert.NotContains(t, own.get(t, s.base+"/events?subject_id="+gone.ID).html, "Bygone")
}

func TestPlanMenusShowNames(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	s := stocked(t, c)
	s.Post("/api/plans", `{"code": "z1", "name": "basic"}`).Is(t, http.StatusCreated)
	s.Post("/api/plans", `{"code": "pro2", "name": "Pro"}`).Is(t, http.StatusCreated)
	v := signedInWith(t, c, s.Token)
	for _, path := range []string{s.base + "/issue", s.base + "/licenses", s.page + "/edit"} {
		options := v.get(t, path).find("[name=plan] option").Map(func(_ int, option *goquery.Selection) string { return option.Text() })
		assert.Equal(t, []string{"–", "basic", "Pro (pro)", "Pro (pro2)"}, options[:4], path)
	}
}

func TestAnEndedOperationSaysThatItsReplyWasLostAndWhoRuled(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, reconcileSoon)
	token, _ := c.AddToken(t, c.Admin, `{"name": "Ann"}`)
	v, other := signedInWith(t, c, token.Secret), c.Statamic()
	ofOther := "/consumers/" + other.ID + "/operations"
	other.Issue(t, "plain.example.com")
	assert.NotContains(t, v.get(t, ofOther).text("table"), "lost")
	c.Sim.Script(http.MethodPost, statamicsim.Fault{AfterCommit: true, Reset: true})
	other.Issue(t, "lost.example.com")
	assert.Contains(t, v.get(t, ofOther).text("table"), "Statamic's reply was lost. Keyward found out what happened.")

	_, op := needsReview(t, c)
	settled := v.submit(t, v.get(t, "/operations?id="+op.ID), "/settle", "status", "failed", "force", "on").text("table")
	assert.Regexp(t, `Statamic's reply was lost\. ?Settled with force at 20\S+ \S+ UTC by Ann of `, settled)
}
