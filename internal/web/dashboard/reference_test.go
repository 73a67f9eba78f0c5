package dashboard_test

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// triesTheReference is a step of the browser test, which has the only Chromium.
func (a admin) triesTheReference(t *testing.T) {
	vendor := a.c.Local()
	execute := func(operation string) (curl, answer string) {
		t.Helper()
		route := "#operations-" + operation + " "
		for _, button := range []string{".opblock-summary-control", ".try-out__btn", ".execute"} {
			require.NoError(t, chromedp.Do(a.ctx, chromedp.Click(chromedp.CSS(route+button))))
		}
		require.NoError(t, chromedp.Do(a.ctx, chromedp.WaitVisible(chromedp.CSS(route+".live-responses-table"))))
		return a.text(t, route+".curl"), a.text(t, route+".live-responses-table")
	}
	a.open(t, a.c.Replica.URL+"/docs")
	require.NoError(t, chromedp.Do(a.ctx, chromedp.WaitVisible(chromedp.CSS(".authorize"))))
	evaluate[bool](t, a.browser, `ui.preauthorizeApiKey("bearer", "`+vendor.Token+`"), true`)

	execute("Licenses-createLicense")
	execute("Licenses-rotateLicense")
	_, answer := execute("Activations-importActivation")
	assert.Contains(t, answer, `"label": "Front desk"`)
	curl, answer := execute("Validation-validate")
	assert.Contains(t, curl, `"consumer": "`+vendor.ID+`"`)
	assert.Contains(t, answer, `"valid": true`)
}
