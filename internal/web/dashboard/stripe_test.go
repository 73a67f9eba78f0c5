package dashboard_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/stripe/stripesim"
	"keyward/internal/testkit/apptest"
)

func TestAVendorSetsUpStripeAndMendsWhatWasKept(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	s := stocked(t, c)
	v := signedInWith(t, c, s.Token)
	account := stripesim.Account{Secret: "whsec_0123456789"}
	p := v.submit(t, v.get(t, s.base+"/stripe"), "/stripe", "signing_secret", "sk_test_0123456789")
	assert.Contains(t, p.text(".error"), "not an API key")
	assert.NotContains(t, p.html, "0123456789")
	p = v.submit(t, p, "/stripe", "signing_secret", account.Secret, "mode", "test")
	assert.Contains(t, p.text("#state"), "test mode No event has come")
	assert.NotContains(t, p.html, "0123456789")

	for _, id := range []string{"cs_donation", "cs_order"} {
		order := stripesim.Checkout{ID: id, Email: "ann@example.com", Name: "<b>Ann</b>"}
		require.NoError(t, account.Send(t.Context(), p.text("#url"), account.CheckoutCompleted(order)))
	}
	assert.Contains(t, v.get(t, s.base+"/home").text(".notice"), "2 events from Stripe")
	p = v.get(t, s.base+"/stripe")
	assert.Contains(t, p.text("#state"), "The last event came")
	assert.Contains(t, p.text("#kept"), "<b>Ann</b>")
	assert.Contains(t, v.submit(t, p, "/apply").text(".notice.bad"), "names no plan")

	p = v.submit(t, p, "/apply", "plan", "pro", "quantity", "3")
	assert.Equal(t, 1, c.Count(t, "licenses WHERE reference = 'cs_order'"))
	assert.Equal(t, 1, c.Count(t, "payments WHERE purchase->>'quantity' = '3'"))

	lineless := stripesim.Invoice{ID: "in_1", Subscription: "sub_1", Email: "bob@example.com"}
	require.NoError(t, account.Send(t.Context(), p.text("#url"), account.InvoicePaid(lineless)...))
	p = v.submit(t, v.get(t, s.base+"/stripe"), "/apply", "plan", "pro", "paid_until", "2090-01-31T12:00")
	assert.Equal(t, 1, c.Count(t, "licenses WHERE reference = 'sub_1' AND expires_at = '2090-01-31T12:00Z'"))
	p = v.confirm(t, v.submit(t, p, "/dismiss"))
	assert.Empty(t, p.text("#kept"))
	assert.Contains(t, v.confirm(t, v.submit(t, p, "/remove")).text("#state"), "Not set up")

	p = v.get(t, s.base+"/plans/pro")
	v.submit(t, p, p.find("main .card form").AttrOr("action", ""), "stripe_prices", "price_1, price_2")
	assert.Equal(t, 2, c.Count(t, "stripe_prices"))
}
