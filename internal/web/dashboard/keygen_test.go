package dashboard_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/provider/keygensim"
	"keyward/internal/testkit/apptest"
)

func TestAVendorOnKeygenManagesALicense(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Keygen()
	v, base := signedIn(t, c), "/consumers/"+shop.ID

	form := v.get(t, base+"/issue")
	assert.Equal(t, "Yearly", form.text(`option[value="`+shop.Policy.ID+`"]`))
	assert.Contains(t, v.submit(t, form, "/issue", "name", "Ada").text(`label:has([name="plan"]) .error`), "required")
	v.submit(t, form, "/issue", "name", "Ada", "plan", shop.Policy.ID, "email", "ada@example.com")
	require.Len(t, shop.Sim.Licenses(), 1)
	held := func() keygensim.License { return shop.Sim.Licenses()[0] }
	shop.Sim.AddMachines(keygensim.Machine{License: held().ID, Fingerprint: "laptop"})
	path := base + "/licenses/" + shop.Licenses(t)[0].ID

	edited := v.submit(t, v.get(t, path+"/edit"), "/edit", "name", "Ada L.", "max_activations", "5")
	assert.Equal(t, "Seats, up to 5", edited.text("#seats h2"))
	assert.Contains(t, edited.text("#seats tbody"), "laptop")
	suspended := v.submit(t, edited, "/suspend", "reason", "Chargeback")
	assert.True(t, held().Suspended)
	expiry := held().Expiry
	v.submit(t, v.submit(t, suspended, "/reinstate"), "/renew", "by", "10 days")
	assert.False(t, held().Suspended)
	assert.WithinDuration(t, expiry.AddDate(0, 0, 10), held().Expiry, time.Millisecond)

	home := v.get(t, base+"/home")
	assert.Equal(t, "Ada L.", v.submit(t, home, "/licenses", "q", held().Key).text("h1"))
	for _, typed := range []string{"ada@example.com", "example.com", "ada l"} {
		assert.Equal(t, "Ada L.", v.submit(t, home, "/licenses", "q", typed).text("tbody a"), typed)
	}
	assert.Contains(t, v.get(t, base+"/licenses?status=active&plan="+shop.Policy.ID).text("tbody"), "Yearly")
	for _, page := range []string{path, path + "/edit", base + "/issue", base + "/home", base + "/licenses", base + "/plans", base + "/operations", base + "/files"} {
		shown := v.get(t, page)
		assert.Equal(t, http.StatusOK, shown.status, page)
		for _, word := range []string{"site", "domain", "entitlement", "grace", "replace the key"} {
			assert.NotContains(t, strings.ToLower(shown.text("main")), word, page)
		}
	}

	v.confirm(t, v.submit(t, v.get(t, path), "/delete"))
	assert.Empty(t, shop.Sim.Licenses())
}

func TestALicenseWithoutANameGoesByItsID(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Keygen()
	v, base := signedIn(t, c), "/consumers/"+shop.ID
	shop.Sim.Add(keygensim.License{Policy: shop.Policy.ID})
	id := shop.Licenses(t)[0].ID
	path := base + "/licenses/" + id

	assert.Equal(t, id, v.get(t, base+"/licenses").text("tbody a"))
	form := v.get(t, path+"/edit")
	assert.Equal(t, "Edit "+id, form.text("h1"))
	edited := v.submit(t, form, "/edit", "max_activations", "5")
	assert.Equal(t, id, edited.text("h1"))
	assert.Equal(t, 5, shop.Sim.Licenses()[0].MaxMachines)
	assert.Contains(t, v.submit(t, edited, "/delete").text("main"), "Delete "+id+"?")
}

func TestAnAdminMovesAConsumerToAnotherAccount(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	v, shop := signedIn(t, c), c.Keygen()
	settings := v.get(t, "/consumers/"+shop.ID)

	assert.Equal(t, "Is required for keygen.", v.submit(t, settings, shop.ID, "provider.account", "").text(".error"))
	question := v.submit(t, settings, shop.ID, "provider.account", "other")
	assert.Contains(t, question.text("main"), "Its account has no licenses at Keygen")
	v.confirm(t, question)
	assert.Equal(t, 1, c.Count(t, "consumers WHERE provider_account = 'other'"))
}
