package stripe_test

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/app"
	"keyward/internal/platform/secret"
	"keyward/internal/stripe"
	"keyward/internal/stripe/stripesim"
	"keyward/internal/testkit/apptest"
)

func TestOnlyAFreshSignatureWithTheConsumersSecretCounts(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	s, other := newShop(t, c), newShop(t, c)
	e, now := s.invoice("sub_1", "price_basic"), time.Now()

	for _, signature := range []string{
		"", "t=x,v1=00", other.Signature(e, now), s.Signature(s.invoice("sub_2", "price_basic"), now),
		s.Signature(e, now.Add(-6*time.Minute)), s.Signature(e, now.Add(time.Hour)), strings.Replace(s.Signature(e, now), "v1=", "v0=", 1),
	} {
		s.deliverSigned(e, signature).Fails(t, 400, "malformed_request")
	}
	assert.Empty(t, s.Licenses(t))
	assert.Contains(t, string(s.Get("/api/stripe").Body), `"last_event_at":null`)

	// While a secret is rolled, Stripe signs with the old one too.
	_, current, _ := strings.Cut(s.Signature(e, now), ",")
	s.deliverSigned(e, other.Signature(e, now)+","+current).Is(t, 200)
	assert.Len(t, s.Licenses(t), 1)
	assert.Empty(t, other.Licenses(t))
	assert.NotContains(t, string(s.Get("/api/stripe").Body), `"last_event_at":null`)
}

func TestOnlyBadSignaturesAreLimitedByAddress(t *testing.T) {
	t.Parallel()
	s := newShop(t, apptest.Start(t, "PUBLIC_RATE=2"))
	e := s.PartlyRefunded("pi_1")
	wrong := stripesim.Account{Secret: "whsec_wrong"}.Signature(e, time.Now())

	apptest.Eventually(t, "the address is refused", func() bool { return s.deliverSigned(e, wrong).Status == 429 })
	for range 5 {
		s.expect(t, stripe.Ignored, e)
	}
}

func TestTheSecretIsCheckedEncryptedAndNeverShown(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	s := shop{Consumer: c.Local(), Account: stripesim.Account{Secret: "whsec_0123456789", Livemode: true}, cluster: c}
	s.Get("/api/stripe").Fails(t, 404, "not_found")
	s.deliver(s.Refunded("pi_1")).Fails(t, 404, "not_found")
	for _, body := range []string{`{}`, `{"signing_secret": "sk_live_0123456789"}`, `{"signing_secret": "whsec_"}`} {
		assert.Contains(t, s.Do(http.MethodPut, "/api/stripe", body).Fails(t, 422, "validation_failed").Errors, "signing_secret")
	}
	pasted := `{"signing_secret": " whsec_01234\n56789 "}`
	c.Statamic().Do(http.MethodPut, "/api/stripe", pasted).Fails(t, 422, "unsupported_by_provider")

	saved := s.Do(http.MethodPut, "/api/stripe", pasted).Is(t, 200)
	s.expect(t, stripe.Applied, s.Refunded("pi_1"))
	for _, shown := range [][]byte{saved.Body, s.Get("/api/stripe").Body, s.Get("/api/events").Body, []byte(c.Logs())} {
		assert.NotContains(t, string(shown), "0123456789")
	}
	assert.Zero(t, c.Count(t, "stripe_endpoints WHERE position('whsec_' IN signing_secret) > 0"))

	s.Delete("/api/stripe").Is(t, 204)
	s.deliver(s.Refunded("pi_1")).Fails(t, 404, "not_found")
}

func TestTheSecretOutlivesTheEncryptionKey(t *testing.T) {
	t.Parallel()
	old, fresh := secret.GenerateKey(), secret.GenerateKey()
	c := apptest.Start(t, "ENCRYPTION_KEYS="+old)
	s := newShop(t, c)
	ring, err := secret.ParseKeyring(fresh + "," + old)
	require.NoError(t, err)
	_, err = ring.Rotate(t.Context(), c.DB, app.Secrets()...)
	require.NoError(t, err)

	assert.NoError(t, s.Send(t.Context(), c.AddReplica("ENCRYPTION_KEYS="+fresh).URL+stripe.Path(s.ID), s.Refunded("pi_1")))
}

func TestWhatIsNotAPaidOrderIssuesNothing(t *testing.T) {
	t.Parallel()
	s := newShop(t, apptest.Start(t))
	order := stripesim.Checkout{ID: "cs_1", Plan: "forever", Email: ann}
	s.expect(t, stripe.Ignored, bytes.Replace(s.CheckoutCompleted(order), []byte(`"mode":"payment"`), []byte(`"mode":"subscription"`), 1))
	order.Delayed = true
	s.expect(t, stripe.Ignored, s.CheckoutCompleted(order))
	s.expect(t, stripe.Ignored, []byte(`{"id": "evt_1", "type": "customer.created", "data": {"object": {"id": 5}}}`))

	for body, cause := range map[string]string{
		`[]`: "not a JSON object",
		`{"id": "evt_1", "object": "v2.core.event", "type": "v1.invoice.paid", "created": "2026-01-01T00:00:00Z"}`: "Snapshot",
		`{"id": "evt_1", "type": "invoice.paid"}`:                                          "data.object.id",
		`{"id": "evt_1", "type": "invoice.paid", "data": {"object": {"id": "in_\u0000"}}}`: "/data/object/id",
	} {
		assert.Contains(t, s.deliver([]byte(body)).Fails(t, 400, "malformed_request").Detail, cause)
	}
	s.deliver(bytes.Repeat([]byte(" "), 2<<20+1)).Fails(t, 413, "request_too_large")
	assert.Empty(t, s.Licenses(t))
	assert.Empty(t, s.kept(t))
}

// This invoice has Stripe's nulls and unused fields, which stripesim leaves out.
func TestALargeInvoiceWithAFeeAndAnOddName(t *testing.T) {
	t.Parallel()
	s := newShop(t, apptest.Start(t))
	trail := s.Follow(t, "/api/events")
	s.expect(t, stripe.Applied, fmt.Appendf(nil, `{"id": "evt_1", "type": "invoice.paid", "livemode": true, "created": %d, "data": {"object": {
		"id": "in_1", "created": %[1]d, "period_end": %[1]d, "description": %[3]q, "metadata": {}, "customer_address": null,
		"customer_email": "ann@example.com", "customer_name": " Ann\n\u0000Lee ",
		"parent": {"quote_details": null, "subscription_details": {"metadata": {}, "subscription": "sub_1"}},
		"lines": {"has_more": false, "data": [
			{"amount": 500, "quantity": null, "period": {"start": %[1]d, "end": %[1]d}, "pricing": null,
				"parent": {"type": "invoice_item_details", "invoice_item_details": {"proration": false}, "subscription_item_details": null}},
			{"amount": 900, "quantity": 1, "period": {"start": %[1]d, "end": %[2]d}, "pricing": {"price_details": {"price": "price_basic"}},
				"parent": {"type": "subscription_item_details", "invoice_item_details": null,
					"subscription_item_details": {"proration": false, "proration_details": {"credited_items": null}}}}]}}}}`,
		day(30).Unix(), day(60).Unix(), strings.Repeat("x", 600_000)))

	assert.Equal(t, twoMonths, s.bought(t, ann))
	assert.Equal(t, "Ann Lee", s.Licenses(t)[0].Name)
	news := trail.News(t)
	require.NotEmpty(t, news)
	assert.Equal(t, "stripe", news[0].Actor.Type)
}

func TestEventsAtOnceIssueOneLicense(t *testing.T) {
	t.Parallel()
	s := newShop(t, apptest.Start(t))
	buyer := &customer{Account: s.Account, name: "ann"}
	for range 3 {
		buyer.pays(0, firstMonth)
		buyer.pays(30, secondMonth)
		buyer.changes(30, "price_basic", false)
		buyer.changes(31, "price_basic", true)
	}
	var sending sync.WaitGroup
	for _, e := range buyer.events {
		sending.Go(func() { assert.Equal(t, 200, s.deliver(e).Status) })
	}
	sending.Wait()
	assert.Equal(t, bought{Plan: "basic", Until: day(60), Seats: 2}, s.bought(t, ann))
}
