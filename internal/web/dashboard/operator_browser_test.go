package dashboard_test

import (
	"net/http"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/testkit/apptest"
)

const (
	offScreen = `[...document.querySelectorAll('main button, main a, main .id')].filter(e => e.getBoundingClientRect().right > 390).map(e => e.innerText)`
	// lowestContrast draws a badge of each tone, and has a canvas turn its colours into sRGB.
	lowestContrast = `(() => {
		const canvas = document.createElement('canvas').getContext('2d');
		const light = colour => {
			canvas.fillStyle = colour;
			canvas.fillRect(0, 0, 1, 1);
			const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map(c => c / 255).map(c => c <= .04045 ? c / 12.92 : ((c + .055) / 1.055) ** 2.4);
			return .2126 * r + .7152 * g + .0722 * b + .05;
		};
		return Math.min(...['light', 'dark'].flatMap(scheme => ['', 'good', 'warn', 'bad'].map(tone => {
			document.documentElement.style.colorScheme = scheme;
			const badge = document.body.appendChild(Object.assign(document.createElement('span'), {className: 'badge ' + tone}));
			const ratio = light(getComputedStyle(badge).color) / light(getComputedStyle(badge).backgroundColor);
			return Math.max(ratio, 1 / ratio);
		})));
	})()`
)

func TestTheOperatorsPagesFitAPhoneAndCanBeRead(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, apptest.Loopback, reconcileSoon)
	shop, op := needsReview(t, c)
	endpoint := apptest.Listen(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })
	hook := c.AddWebhook(t, shop, endpoint)
	c.AddToken(t, shop, `{"name": "Support"}`)
	c.AwaitCount(t, 1, "(SELECT FROM webhook_attempts LIMIT 1) tried")

	b, root := startBrowser(t), c.Replica.URL+"/admin"
	require.NoError(t, chromedp.Do(b.ctx, chromedp.EmulateViewport(390, 800)))
	b.open(t, root+"/login")
	b.fill(t, "[name=token]", c.Admin.Token)
	b.press(t, "main button")
	webhooks := "/consumers/" + shop.ID + "/webhooks"
	for _, path := range []string{"", "/requests", "/events", webhooks, webhooks + "/" + hook.ID, "/consumers/" + shop.ID + "/signing-keys", "/operations"} {
		b.open(t, root+path)
		assert.Empty(t, evaluate[[]string](t, b, offScreen), path)
	}
	assert.GreaterOrEqual(t, evaluate[float64](t, b, lowestContrast), 4.5)

	b.fill(t, "form[action$=settle] select", "failed")
	assert.Equal(t, 200, b.press(t, "form[action$=settle] button"))
	shop.Outcome(t, op, "failed")
	assert.Empty(t, b.blocked())
}
