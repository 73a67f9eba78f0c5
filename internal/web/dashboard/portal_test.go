package dashboard_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"keyward/internal/testkit/apptest"
)

func customer(t *testing.T, c *apptest.Cluster) visitor {
	t.Helper()
	v := newVisitor(t, c)
	v.root = c.Replica.URL + "/portal"
	return v
}

func TestACustomerMovesALicenseToAnOfflineMachine(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	s, v := stocked(t, c), customer(t, c)
	s.Post(s.license.Path()+"/activations", `{"fingerprint": "0123456789abcdef-kept"}`).Is(t, http.StatusCreated)
	s.Post(s.license.Path()+"/activations", `{"fingerprint": "0123456789abcdef-lost", "label": "Stolen laptop"}`).Is(t, http.StatusCreated)

	own := v.submit(t, v.get(t, "/"+s.ID), s.ID, "key", "“"+strings.ToLower(s.license.Key)+"”.")
	assert.Contains(t, own.text("main"), "2 of 2 in use Stolen laptop")
	for _, private := range []string{"0123456789abcdef", "Café", "pays late", "it+keys", "it&#43;keys", s.license.Key} {
		assert.NotContains(t, own.html, private)
	}
	offline := []string{"fingerprint", "bunker", "domain", "shop.example.com"}
	assert.Contains(t, v.submit(t, own, "/certificate", offline...).text("[role=alert]"), "no free seat")

	own = v.submit(t, own, "/free")
	assert.Contains(t, own.text("[role=status]"), "The seat of Stolen laptop (0123…lost) is free")
	assert.Contains(t, own.text("main"), "1 of 2 in use Machine 0123…kept")
	assert.Contains(t, v.submit(t, own, "/certificate", "fingerprint", "bunker", "domain", "example.org").text("[role=alert]"), "only for shop.example.com")
	for range 2 {
		ready := v.submit(t, own, "/certificate", offline...)
		assert.Contains(t, ready.text("#ready"), "bunker")
		assert.Contains(t, ready.text("main"), "2 of 2 in use shop.example.com (bu…er)")
		assert.Regexp(t, `^ey[\w-]+\.[\w-]+\.[\w-]+$`, v.submit(t, ready, "/download").html)
	}
	assert.Equal(t, 1, c.Count(t, "activations WHERE fingerprint = 'bunker'"))
	assert.Equal(t, 1, c.Count(t, "events WHERE type = 'license.deactivated' AND actor->>'type' = 'licensee'"))
	c.AwaitCount(t, 1, "requests WHERE route LIKE '/portal/%/free' AND consumer_id = $1", s.ID)
}

func TestThePortalAdmitsOnlyAKeyOfASelfServicePlan(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	s, other, v := stocked(t, c), stocked(t, c), customer(t, c)
	s.Post(s.license.Path()+"/activations", `{"fingerprint": "pc"}`).Is(t, http.StatusCreated)
	door := v.get(t, "/"+s.ID)
	own := v.submit(t, door, s.ID, "key", s.license.Key)

	theirs := v.submit(t, v.get(t, "/"+other.ID), other.ID, "key", other.license.Key)
	action, values := theirs.form(t, "/certificate", "seat", own.find("[name=seat]").AttrOr("value", ""))
	v.do(t, http.MethodPost, strings.Replace(v.below(action), "certificate", "free", 1), values)

	s.Patch("/api/plans/pro", `{"self_service": false}`).Is(t, http.StatusOK)
	const refusal = "not the key of a license that can be managed here"
	assert.Contains(t, v.submit(t, own, "/free").text(".error"), refusal)
	for _, key := range []string{s.license.ID, other.license.Key, "NO-SUCH-KEY"} {
		assert.Contains(t, v.submit(t, door, s.ID, "key", key).text(".error"), refusal)
	}
	assert.Equal(t, 1, c.Count(t, "activations"))
}

func TestAClosedPortalAsksForTheKeyAgainAndLosesNothing(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	s, v := stocked(t, c), customer(t, c)
	another := s.Create(t, `{"name": "Another", "plan": "pro"}`)
	own := v.submit(t, v.get(t, "/"+s.ID), s.ID, "key", s.license.Key)
	v.submit(t, own, "/close")

	asked := v.submit(t, own, "/certificate", "fingerprint", "bunker", "domain", "shop.example.com")
	asked = v.submit(t, asked, "/certificate", "key", another.Key)
	assert.Contains(t, asked.text(".error"), "not the key of the license that this page was opened for")
	assert.Zero(t, c.Count(t, "activations"))
	assert.Contains(t, v.submit(t, asked, "/certificate", "key", s.license.Key).text("#ready"), "bunker")
}

func TestAPortalsBookmarksLeadToItsDoor(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	id, v := c.Local().ID, customer(t, c)
	for _, form := range []string{"/free", "/certificate"} {
		assert.Equal(t, "/portal/"+id, v.get(t, "/"+id+form).location, form)
	}
}

func TestThePortalNamesOnlyAVendorThatUsesIt(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	s, v := stocked(t, c), customer(t, c)
	door := v.get(t, "/"+s.ID)
	assert.Equal(t, s.Name, door.text("header"))
	assert.Equal(t, "Your license · "+s.Name, v.submit(t, door, s.ID, "key", s.license.Key).text("title"))
	assert.Equal(t, "Acme", v.get(t, "/"+c.Mailer().ID).text("header"))
	assert.Empty(t, v.get(t, "/"+c.Local().ID).text("header"))
}

func TestThePortalSharesTheLimitOfAnAddress(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, "PUBLIC_RATE=1")
	s, v := stocked(t, c), customer(t, c)
	c.Client("").Post("/api/validate", `{"consumer": "`+s.ID+`", "key": "NO-SUCH-KEY"}`).Is(t, http.StatusOK)
	assert.Equal(t, http.StatusTooManyRequests, v.submit(t, v.get(t, "/"+s.ID), s.ID, "key", s.license.Key).status)
}
