package dashboard_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/assert"

	"keyward/internal/provider/statamicsim"
	"keyward/internal/testkit/apptest"
)

func TestHomeCountsLicensesWithoutReadingThem(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	s := stocked(t, c)
	v := signedInWith(t, c, s.Token)
	days := func(n int) string { return time.Now().AddDate(0, 0, n).UTC().Format(time.RFC3339) }
	s.Post("/api/plans", `{"code": "trial", "name": "Trial", "duration": "P60D", "trial": true}`).Is(t, http.StatusCreated)
	s.Create(t, fmt.Sprintf(`{"name": "Old", "created_at": %q}`, days(-200)))
	s.Create(t, fmt.Sprintf(`{"name": "Over", "created_at": %q, "expires_at": %q}`, days(-9), days(-2)))
	s.Create(t, fmt.Sprintf(`{"name": "Soon", "expires_at": %q}`, days(5)))
	s.Create(t, `{"name": "Trying", "plan": "trial"}`)
	s.Patch(s.Create(t, `{"name": "Bought", "plan": "trial"}`).Path(), `{"plan": "pro"}`).Is(t, http.StatusOK)
	s.Post(s.Create(t, `{"name": "Suspended"}`).Path()+"/suspend", "").Is(t, http.StatusOK)
	s.Delete(s.Create(t, `{"name": "Deleted"}`).Path()).Is(t, http.StatusNoContent)
	stocked(t, c)

	figures := func() []string {
		return v.get(t, s.base+"/home").find("figcaption strong").Map(func(_ int, figure *goquery.Selection) string { return figure.Text() })
	}
	want := []string{"5", "6", "2", "1"} // active, issued, trials and converted
	assert.Equal(t, want, figures())
	c.AwaitCount(t, 0, "tally_changes")
	assert.Equal(t, want, figures(), "once they are added up")
	assert.Equal(t, "Soon", v.get(t, s.base+"/home").text("table a"))

	sql := strings.Join(c.Replica.Statements(func() { v.get(t, s.base+"/home") }), "\n")
	assert.Equal(t, 1, strings.Count(sql, "FROM licenses"), "the page of those that expire")
}

func TestAPlatformsHomeHasItsCapAndDrift(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, "SYNC_EVERY=1s")
	shop := c.Statamic()
	c.Admin.Patch(shop.Path(), `{"max_licenses": 5}`).Is(t, http.StatusOK)
	v := signedInWith(t, c, shop.Token)
	c.AwaitCount(t, 1, "inventory")
	c.Sim.Add(shop.Account, statamicsim.Site{Name: "Made by hand", Domains: []string{"hand.example.com"}})
	apptest.Eventually(t, "the home page shows the site", func() bool {
		home := v.get(t, "/consumers/"+shop.ID+"/home")
		return strings.Contains(home.text("figcaption"), "1 of a cap of 5") && strings.Contains(home.text("table"), "Made by hand")
	})
}
