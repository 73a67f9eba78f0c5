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
	for _, private := range []string{"0123456789abcdef", "Café", "pays late", "it+keys", "it&#43;keys", s.Name + "<", s.license.ID} {
		assert.NotContains(t, own.html, private)
	}
	offline := []string{"fingerprint", "bunker", "domain", "shop.example.com"}
	assert.Contains(t, v.submit(t, own, "/certificate", offline...).text("[role=alert]"), "no free seat")

	own = v.submit(t, own, "/free")
	assert.Contains(t, own.text("main"), "1 of 2 in use Unnamed machine ••••kept")
	assert.Contains(t, v.submit(t, own, "/certificate", "fingerprint", "bunker", "domain", "example.org").text("[role=alert]"), "only for shop.example.com")
	for range 2 {
		assert.Regexp(t, `^ey[\w-]+\.[\w-]+\.[\w-]+$`, v.submit(t, own, "/certificate", offline...).html)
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
	assert.Contains(t, v.submit(t, own, "/free").text("[role=alert]"), refusal)
	for _, key := range []string{s.license.ID, other.license.Key, "NO-SUCH-KEY"} {
		assert.Contains(t, v.submit(t, door, s.ID, "key", key).text(".error"), refusal)
	}
	assert.Equal(t, 1, c.Count(t, "activations"))
}

func TestThePortalSharesTheLimitOfAnAddress(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, "PUBLIC_RATE=1")
	s, v := stocked(t, c), customer(t, c)
	c.Client("").Post("/api/validate", `{"consumer": "`+s.ID+`", "key": "NO-SUCH-KEY"}`).Is(t, http.StatusOK)
	assert.Equal(t, http.StatusTooManyRequests, v.submit(t, v.get(t, "/"+s.ID), s.ID, "key", s.license.Key).status)
}
