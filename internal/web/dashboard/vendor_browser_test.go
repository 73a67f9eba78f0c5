package dashboard_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/testkit/apptest"
)

// It all happens on a phone, and every page on the way must fit it.
func TestAVendorSellsAndHelpsACustomerInChromium(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	vendor, b := c.Local(), startBrowser(t)
	require.NoError(t, chromedp.Do(b.ctx, chromedp.EmulateViewport(390, 800)))
	press := func(selector string, typed ...string) {
		t.Helper()
		for i := 0; i < len(typed); i += 2 {
			b.fill(t, "main [name="+typed[i]+"]", typed[i+1])
		}
		require.Equal(t, http.StatusOK, b.press(t, selector), b.text(t, "main"))
		assert.Empty(t, evaluate[[]string](t, b, offScreen), b.text(t, "h1"))
	}
	b.open(t, c.Replica.URL+"/admin")
	press(".primary", "token", vendor.Token)

	press("nav [href$=plans]")
	press("[href$=new-plan]")
	require.NoError(t, chromedp.Do(b.ctx, chromedp.Click(chromedp.CSS("[name=self_service]"))))
	press("main .primary", "name", "Pro", "code", "pro", "duration", "1 year", "max_activations", "1", "entitlements", "export\nprojects = 5")
	press("nav [href$=issue]")
	press("main .primary", "name", "Corner Shop", "plan", "pro", "email", "it@example.com")
	press("[action$=reveal] button")
	key := b.text(t, ".secret")
	vendor.Post("/api/licenses/"+key+"/activations", `{"fingerprint": "`+strings.Repeat("f", 64)+`", "label": "Old laptop"}`).Is(t, http.StatusCreated)

	press("nav [href$=home]")
	press(".search button", "q", " "+strings.ToLower(key))
	press("#check button", "fingerprint", "new-laptop")
	assert.Contains(t, b.text(t, "#check .notice"), "None is free")
	press("nav [href$=home]")
	b.back(t, "#check .notice")

	press("nav [href$=issue]")
	require.Equal(t, http.StatusUnprocessableEntity, b.press(t, "main .primary"))
	press("nav [href$=home]")
	b.back(t, "main [name=email]")

	b.open(t, c.Replica.URL+"/portal/"+vendor.ID)
	press(".primary", "key", key)
	b.fill(t, "[name=fingerprint]", "bunker")
	require.NotEqual(t, http.StatusOK, b.press(t, "[action$=certificate] button"), "no seat is free")
	require.NoError(t, chromedp.Do(b.ctx, chromedp.Click(chromedp.CSS("summary"))))
	assert.Contains(t, b.text(t, "[action$=free]"), "Free the seat of Old laptop (ffff…ffff)?")
	press("[action$=free] button")
	b.back(t, ".empty")
	assert.Equal(t, "none", evaluate[string](t, b, `document.querySelector("[name=fingerprint]").autocapitalize`))
	press("[action$=certificate] button", "fingerprint", "bunker")
	assert.Contains(t, b.text(t, "#ready"), "1 of 1")
	assert.NotContains(t, evaluate[string](t, b, "location.href + document.cookie"), key)
	press("[action$=close] button")
	b.back(t, "[name=key]")

	file := filepath.Join(t.TempDir(), "licenses.csv")
	require.NoError(t, os.WriteFile(file, []byte("License Key,Customer Email\nOLD-1234,old@example.com\n"), 0o600))
	b.open(t, c.Replica.URL+"/admin")
	press("nav [href$=files]")
	require.NoError(t, chromedp.Do(b.ctx, chromedp.SetUploadFiles(chromedp.CSS("[type=file]"), []string{file})))
	press("main .primary")
	press("main .primary")
	assert.Contains(t, b.text(t, "[role=status]"), "1 license created")

	press(".who button")
	press(".primary", "token", c.Admin.Token)
	press("nav [href$=consumers]")
	press(`td [href$="` + vendor.ID + `"]`)
	press("[action$=revoke] button")
	press("[name=confirmed]")
	vendor.Get("/api/me").Fails(t, http.StatusUnauthorized, "unauthenticated")
	assert.Empty(t, b.blocked())
}
