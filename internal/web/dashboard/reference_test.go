package dashboard_test

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// triesTheReference is a step of the browser test, which has the only Chromium.
func (a admin) triesTheReference(t *testing.T) {
	const route = "#operations-Service-getReadiness "
	a.open(t, a.c.Replica.URL+"/docs")
	for _, button := range []string{".opblock-summary-control", ".try-out__btn", ".execute"} {
		require.NoError(t, chromedp.Do(a.ctx, chromedp.Click(chromedp.CSS(route+button))))
	}
	require.NoError(t, chromedp.Do(a.ctx, chromedp.WaitVisible(chromedp.CSS(route+".live-responses-table"))))
	assert.Contains(t, a.text(t, route+".live-responses-table"), `"postgres": "up"`)
}
