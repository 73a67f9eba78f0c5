package dashboard_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"

	"keyward/internal/testkit/apptest"
)

func TestARefusedRulingCanBeForced(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop, op := needsReview(t, c)
	c.Exec(t, `UPDATE operations SET settle_at = now() + '1 hour'`)
	v, form := signedIn(t, c), url.Values{"status": {"failed"}}
	settle := func() page { return v.do(t, http.MethodPost, "/operations/"+op.ID+"/settle", form) }

	assert.Contains(t, v.get(t, "/operations").html, `name="force"`)
	assert.Contains(t, settle().html, "settle window")
	form.Set("force", "on")
	assert.Equal(t, http.StatusSeeOther, settle().status)
	shop.Outcome(t, op, "failed")
}
