package dashboard_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"keyward/internal/testkit/apptest"
)

func TestADayWithoutATimeLastsToItsEnd(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	s := stocked(t, c)
	v := signedInWith(t, c, s.Token)
	renew := func(day, clock string) page {
		action, values := v.get(t, s.page).form(t, "/renew")
		values["until"] = []string{day, clock}
		return v.follow(t, v.do(t, http.MethodPost, v.below(action), values))
	}
	assert.Contains(t, renew("2090-01-31", "").text(".notice"), "expires at 2090-02-01 00:00:00 UTC")
	edit := v.get(t, s.page+"/edit")
	_, shown := edit.form(t, "/edit")
	assert.Equal(t, []string{"2090-01-31", ""}, shown["expires_at"], "the form shows the day as it was typed")
	assert.Contains(t, v.submit(t, edit, "/edit").text(".notice"), "You changed nothing")

	assert.Contains(t, renew("2091-01-31", "12:30").text(".notice"), "expires at 2091-01-31 12:30:00 UTC")
	assert.Contains(t, renew("9999-12-31", "").text(".notice"), "expires at 9999-12-31 23:59:59 UTC")

	refused := renew("", "12:30")
	assert.Contains(t, refused.text(".error"), "Must be a day")
	_, shown = refused.form(t, "/renew")
	assert.Equal(t, []string{"", "12:30"}, shown["until"])
}
