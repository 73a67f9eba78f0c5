package dashboard_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/provider/statamicsim"
	"keyward/internal/testkit/apptest"
)

func TestSearchFindsWhateverAMailHolds(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	s := stocked(t, c)
	s.Create(t, `{"name": "Another", "domain": "example.org", "email": "other@example.org"}`)
	const machine = "0A1B2C3D-0000-4000-8000-00000000ABCD"
	s.Post(s.license.Path()+"/activations", `{"fingerprint": "{`+machine+`}"}`).Is(t, http.StatusCreated)
	v, key := signedInWith(t, c, s.Token), s.license.Key
	home := v.get(t, s.base+"/home")

	for _, typed := range []string{key, "“" + key[:9] + "\r\n" + key[9:] + "”.", strings.ToLower(strings.ReplaceAll(key, "-", "")), " " + strings.ToUpper(s.license.ID),
		"License key: " + key, "> " + key[:9] + "\n> " + key[9:]} {
		action, values := home.form(t, "/licenses", "q", typed)
		first := v.do(t, http.MethodPost, v.below(action), values)
		assert.NotContains(t, first.location, key[:5])
		assert.Equal(t, "Café Müller", v.follow(t, first).text("h1"), typed)
	}
	for typed, by := range map[string]string{
		"IT+keys@example.com": "email", "Müller <it+keys@example.com>": "email", "mailto:it+keys@example.com": "email", "#1001": "reference",
		"Müller, Jörg <it+keys@example.com>": "email", "it+keys@example.com <mailto:it+keys@example.com>": "email",
		"https://www.Shop.example.com/cart?x=1": "domain", "eu.shop.example.com": "parent domain", strings.ToLower(machine): "seat", "MÜLL": "name",
	} {
		found := v.submit(t, home, "/licenses", "q", typed)
		assert.Equal(t, "Café Müller", found.text("tbody a"), typed)
		assert.Equal(t, by, found.text(`[data-label="Found by"]`), typed)
	}
	assert.Contains(t, v.submit(t, home, "/licenses", "q", strings.Repeat("x", 5000)).text(".error"), "4,096 characters")
	assert.Equal(t, http.StatusNotFound, v.get(t, s.base+"/licenses/"+key).status, "a key is no address")
}

func TestShowingTheKeyIsAnEventOfWhoeverAsked(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	v, s := signedIn(t, c), stocked(t, c)
	for _, path := range []string{s.page, s.page + "/edit", s.base + "/licenses", s.base + "/home", s.base + "/events"} {
		assert.NotContains(t, v.get(t, path).html, s.license.Key, path)
	}
	assert.Equal(t, s.license.Key, v.submit(t, v.get(t, s.page), "/reveal").text(".secret"))
	assert.NotContains(t, v.get(t, s.page).html, s.license.Key)
	assert.Equal(t, 1, c.Count(t, `events WHERE type = 'license.revealed' AND consumer_id = $1 AND subject_id = $2 AND actor->>'consumer_id' = $3`,
		s.ID, s.license.ID, c.Admin.ID))
}

func TestALicensesPageHasEveryAction(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	s := stocked(t, c)
	v := signedInWith(t, c, s.Token)
	do := func(ending string, typed ...string) string {
		t.Helper()
		return v.submit(t, v.get(t, s.page), ending, typed...).text("[role=status], [role=alert], .error")
	}
	why := func(domain, fingerprint string) string {
		t.Helper()
		return v.submit(t, v.get(t, s.page), "#check", "domain", domain, "fingerprint", fingerprint).text("#check .notice, #check .error")
	}
	assert.Contains(t, why("example.org", "pc"), "only for shop.example.com, with any subdomains, and example.org is not among them")
	assert.Contains(t, why("not a domain", "pc"), "Holds a space.")
	assert.Contains(t, why("shop.example.com", "pc"), "It has to activate; 0 of 2 in use")
	do("/seats", "fingerprint", "pc")
	do("/seats", "fingerprint", "laptop")
	assert.Contains(t, do("/seats", "fingerprint", "third"), "no free seat")
	assert.Contains(t, why("shop.example.com", "third"), "None is free")
	assert.Equal(t, "The seat is free.", do("/free"))
	assert.Contains(t, why("shop.example.com", "pc"), "The license is valid.")

	assert.Equal(t, "renders now stands at 4 of 10.", do("/usage", "amount", "4"))
	assert.Contains(t, do("/renew", "until", "2050-01-31T12:00"), "now expires at 2050-01-31 12:00:00 UTC")
	assert.Contains(t, do("/renew", "by", "2 Years"), "2052-01-31")
	do("/suspend", "reason", "Chargeback")
	assert.Contains(t, why("shop.example.com", "pc"), "is suspended")
	do("/reinstate")
	assert.Contains(t, why("shop.example.com", "pc"), "is valid")

	v.confirm(t, v.submit(t, v.get(t, s.page), "/rotate"))
	assert.NotEqual(t, s.license.Key, apptest.Data[apptest.License](t, s.Get(s.license.Path())).Key)
	assert.Contains(t, v.confirm(t, v.submit(t, v.get(t, s.page), "/delete")).html, "Café Müller was deleted.")
	s.Get(s.license.Path()).Fails(t, http.StatusNotFound, "not_found")
}

func TestTwoPeopleDoNotBothAct(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	v, s := signedIn(t, c), stocked(t, c)
	for _, ending := range []string{"/renew", "/suspend", "/reinstate", "/rotate"} {
		first, second := v.get(t, s.page), v.get(t, s.page)
		assert.Empty(t, v.submit(t, first, ending, "confirmed", "yes").text("[role=alert]"), ending)
		assert.Contains(t, v.submit(t, second, ending, "confirmed", "yes").text("[role=alert]"), "has changed", ending)
	}
	assert.Equal(t, 1, c.Count(t, "events WHERE type = 'license.renewed'"))
}

func TestAFieldThatTwoChangedShowsWhatIsStored(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	v, s := signedIn(t, c), stocked(t, c)
	old := v.get(t, s.page+"/edit")
	s.Patch(s.license.Path(), `{"domains": ["theirs.example.org"]}`).Is(t, http.StatusOK)
	refused := v.submit(t, old, "/edit", "domains", "mine.example.org", "name", "Renamed")
	assert.Contains(t, refused.text(".error"), "You had put: “mine.example.org”")
	v.submit(t, refused, "/edit")
	now := apptest.Data[apptest.License](t, s.Get(s.license.Path()))
	assert.Equal(t, "Renamed", now.Name)
	assert.Equal(t, []string{"theirs.example.org"}, now.Domains)
}

func TestAnEntitlementIsNeverGuessedAt(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	v, s := signedIn(t, c), stocked(t, c)
	for _, typed := range []string{"projects: 9", "projects 9", "export, sso", "projects = 1,000", "sso:off"} {
		assert.Contains(t, v.submit(t, v.get(t, s.page+"/edit"), "/edit", "entitlements", typed).text(".error"), "The line", typed)
	}
	assert.Equal(t, "export = false feature:sso = true",
		v.submit(t, v.get(t, s.page+"/edit"), "/edit", "entitlements", "export = Off\nfeature:sso").text(".lines"))
}

func TestTheIssueFormOutlastsAnOutageAndASecondUse(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	s := stocked(t, c)
	v := signedInWith(t, c, s.Token)
	form := v.get(t, s.base+"/issue")
	c.Postgres.Cut()
	failed := v.submit(t, form, "/issue", "name", "First", "plan", "no plan")
	require.Equal(t, http.StatusServiceUnavailable, failed.status)
	c.Postgres.Restore()
	apptest.Eventually(t, "the form is carried out", func() bool { return v.submit(t, failed, "/issue").text("h1") == "First" })

	again := v.submit(t, form, "/issue", "name", "Second", "plan", "no plan")
	assert.Contains(t, again.text("[role=alert]"), "may have issued a license")
	assert.Equal(t, "Second", v.submit(t, again, "/issue").text("h1"))
}

func TestAnEditKeepsWhatItDidNotTouch(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	v, s := signedIn(t, c), stocked(t, c)
	s.Patch(s.license.Path(), `{"expires_at": "2040-01-31T10:20:30.5Z", "entitlements": {"a=b": "true", "n": 1.50}, "meters": {"renders": {"limit": 5}}}`).Is(t, http.StatusOK)
	before := string(s.Get(s.license.Path()).Body)

	assert.Contains(t, v.submit(t, v.get(t, s.page+"/edit"), "/edit").html, "You changed nothing")
	v.submit(t, v.get(t, s.page+"/edit"), "/edit", "name", "Renamed")
	assert.JSONEq(t, strings.Replace(before, "Café Müller", "Renamed", 1), string(s.Get(s.license.Path()).Body))

	form := v.get(t, s.page+"/edit")
	v.submit(t, form, "/edit", "entitlements", form.find("[name=entitlements]").Text()+"\r\nsync\r\ntier = gold")
	assert.Contains(t, string(s.Get(s.license.Path()).Body), `"a=b":"true"`)
	assert.Equal(t, `"a=b" = "true" export = true n = 1.50 sync = true tier = "gold"`, v.get(t, s.page).text(".lines"))
}

func TestAChangeOfPlanKeepsTheDatesUnlessAsked(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	v, s := signedIn(t, c), stocked(t, c)
	for _, code := range []string{"small", "large"} {
		s.Post("/api/plans", `{"code": "`+code+`", "name": "Monthly", "duration": "P1M", "updates": "P1M"}`).Is(t, http.StatusCreated)
	}
	s.Patch(s.license.Path(), `{"expires_at": "2040-01-31T10:20:30Z", "grace": "P9D", "updates_until": null}`).Is(t, http.StatusOK)

	v.confirm(t, v.submit(t, v.get(t, s.page+"/edit"), "/edit", "plan", "small"))
	for _, want := range []string{`"plan":"small"`, `"expires_at":"2040-01-31T10:20:30Z"`, `"grace":"P9D"`, `"updates_until":"2040-01-31T10:20:30Z"`} {
		assert.Contains(t, string(s.Get(s.license.Path()).Body), want)
	}
	v.confirm(t, v.submit(t, v.get(t, s.page+"/edit"), "/edit", "plan", "large", "restart_dates", "on"))
	assert.NotContains(t, string(s.Get(s.license.Path()).Body), "2040-01-31")
}

func TestPressingBuyAgainAfterALostReplyBuysOnce(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Statamic()
	v := signedInWith(t, c, shop.Token)
	c.Sim.SetFaults(func(statamicsim.Request) statamicsim.Fault {
		return statamicsim.Fault{Reset: c.Sim.Calls(http.MethodPost) > 0}
	})
	c.Sim.Script(http.MethodPost, statamicsim.Fault{AfterCommit: true, Reset: true})
	failed := v.submit(t, v.get(t, "/consumers/"+shop.ID+"/issue"), "/issue", "name", "Shop", "domains", "shop.example.com", "reference", "client-7")
	require.Contains(t, failed.text("[role=alert]"), "under Operations")

	c.Sim.SetFaults(nil)
	c.Admin.Post("/api/admin/breakers/statamic/reset", "").Is(t, http.StatusOK)
	v.submit(t, failed, "/issue")
	assert.Len(t, c.Sim.Sites(shop.Account), 1)
}

func TestAnOutsideLicenseIsFoundAndEdited(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Statamic()
	v, base := signedInWith(t, c, shop.Token), "/consumers/"+shop.ID
	made := shop.Issue(t, "shop.example.com")
	found := v.submit(t, v.get(t, base+"/home"), "/licenses", "q", made.Key)
	require.Equal(t, made.Name, found.text("h1"))
	v.submit(t, v.get(t, base+"/licenses/"+made.ID+"/edit"), "/edit", "name", "Renamed", "email", "it@example.com")
	assert.Equal(t, "Renamed", v.submit(t, v.get(t, base+"/home"), "/licenses", "q", "IT@example.com").text("tbody a"))
}

func TestAPlanSaysHowManyLicensesAChangeReaches(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	s := stocked(t, c)
	v := signedInWith(t, c, s.Token)
	plan := v.submit(t, v.get(t, s.base+"/new-plan"), "/new-plan", "code", "team", "name", "Team", "duration", "1 month", "meters", "calls = 5 / Day")
	for range 2 {
		v.submit(t, v.get(t, s.base+"/issue"), "/issue", "name", "Customer", "plan", "team")
	}
	plan = v.submit(t, plan, plan.find("form:has([name=code])").AttrOr("action", ""), "max_activations", "9", "self_service", "on")
	assert.Contains(t, plan.text("main"), "from unlimited to 9")
	plan = v.confirm(t, plan)
	assert.Equal(t, "The plan was saved. The change reaches 2 licenses.", plan.text("[role=status]"))
	for _, want := range []string{`"duration":"P1M"`, `"max_activations":9`, `"calls":{"limit":5,"resets":"day"}`, `"self_service":true`} {
		assert.Contains(t, string(s.Get("/api/plans/team").Body), want)
	}
	assert.Contains(t, v.submit(t, plan, "/delete").text("[role=alert]"), "still has licenses")
}
