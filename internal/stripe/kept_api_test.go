package stripe_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/stripe"
	"keyward/internal/stripe/stripesim"
	"keyward/internal/testkit/apptest"
)

func TestAnUnknownPriceIsKeptUntilAPlanNamesIt(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	s := newShop(t, c)
	trail := s.Follow(t, "/api/events")
	for range 2 {
		assert.Contains(t, s.expect(t, stripe.Kept, s.invoice("sub_1", "price_new")), "no plan has the price price_new")
	}
	apptest.OnlyEvent(t, trail, "stripe.event_kept")
	list := s.kept(t)
	require.Len(t, list, 1)
	assert.Equal(t, ann, list[0].Email)
	assert.Equal(t, []string{"price_new"}, list[0].Prices)

	stranger := newShop(t, c)
	assert.Empty(t, stranger.kept(t))
	stranger.Post(keptEvents+"/"+list[0].ID+"/apply", `{"plan": "pro"}`).Fails(t, 404, "not_found")
	stranger.Delete(keptEvents+"/"+list[0].ID).Is(t, 204)

	s.postponeRetries(t)
	s.Patch("/api/plans/pro", `{"stripe_prices": ["price_new"]}`).Is(t, 200)
	s.awaitNoneKept(t)
	assert.Equal(t, upgraded, s.bought(t, ann))

	// A repeat is harmless after the price has gone again.
	s.Patch("/api/plans/pro", `{"stripe_prices": null}`).Is(t, 200)
	s.expect(t, stripe.Applied, s.invoice("sub_1", "price_new"))
}

func TestACheckoutWaitsForItsPlanAndKeepsItsRefund(t *testing.T) {
	t.Parallel()
	s := newShop(t, apptest.Start(t))
	order := stripesim.Checkout{ID: "cs_1", PaymentIntent: "pi_1", Plan: " Studio ", Email: ann}
	assert.Contains(t, s.expect(t, stripe.Kept, s.CheckoutCompleted(order)), `no plan has the code "Studio"`)
	s.expect(t, stripe.Applied, s.Refunded("pi_1"))

	s.postponeRetries(t)
	s.Post("/api/plans", `{"code": "studio", "name": "Studio", "max_activations": 9}`).Is(t, 201)
	s.awaitNoneKept(t)
	assert.Equal(t, bought{Plan: "studio", Seats: 9, Suspended: true}, s.bought(t, ann))
}

func TestTheVendorMendsOrDismissesAnOrder(t *testing.T) {
	t.Parallel()
	s := newShop(t, apptest.Start(t))
	nameless := stripesim.Checkout{ID: "cs_1"}
	assert.Contains(t, s.expect(t, stripe.Kept, s.CheckoutCompleted(nameless)), "keyward_plan")
	apply := keptEvents + "/" + s.kept(t)[0].ID + "/apply"
	assert.Contains(t, s.Post(apply, `{"plan": "nonsense"}`).Fails(t, 422, "validation_failed").Errors, "plan")
	assert.Contains(t, s.Post(apply, `{"plan": "forever"}`).Fails(t, 422, "validation_failed").Detail, "e-mail")
	s.Post(apply, `{"plan": "forever", "email": "bob@example.com"}`).Is(t, 204)
	s.expect(t, stripe.Applied, s.CheckoutCompleted(nameless))
	assert.Equal(t, forever, s.bought(t, "bob@example.com"))

	assert.Contains(t, s.expect(t, stripe.Kept, s.invoice("sub_1", "price_basic", "price_pro")), "price_basic and price_pro")
	s.Post(keptEvents+"/"+s.kept(t)[0].ID+"/apply", `{"plan": "pro"}`).Is(t, 204)
	assert.Equal(t, upgraded, s.bought(t, ann))

	s.expect(t, stripe.Kept, s.invoice("sub_2", "price_consulting"))
	trail := s.Follow(t, "/api/events")
	s.Delete(keptEvents+"/"+s.kept(t)[0].ID).Is(t, 204)
	apptest.OnlyEvent(t, trail, "stripe.event_dismissed")
	assert.Empty(t, s.kept(t))
	assert.Len(t, s.Licenses(t), 2)
}

func TestTheVendorCompletesAnInvoiceThatWasCutShort(t *testing.T) {
	t.Parallel()
	s := newShop(t, apptest.Start(t))
	buyer := &customer{Account: s.Account, name: "ann"}
	buyer.pays(30, cutOff...)
	s.expect(t, stripe.Kept, buyer.events[0])
	apply := keptEvents + "/" + s.kept(t)[0].ID + "/apply"
	assert.Contains(t, s.Post(apply, `{"plan": "pro"}`).Fails(t, 422, "validation_failed").Detail, "paid_until")
	mend := `{"plan": "pro", "paid_until": %q, "quantity": %d}`
	assert.Contains(t, s.Post(apply, fmt.Sprintf(mend, day(60).Format(time.RFC3339), 0)).Fails(t, 422, "validation_failed").Errors, "quantity")
	s.Post(apply, fmt.Sprintf(mend, day(60).Format(time.RFC3339), 2)).Is(t, 204)
	assert.Equal(t, bought{Plan: "pro", Until: day(60), Seats: 10, Renews: true}, s.bought(t, ann))
}

func TestASubscriptionsEventReachesALicenseWithoutPayments(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	s := newShop(t, c)
	s.Post("/api/licenses", `{"name": "Ann", "plan": "basic", "reference": "sub_1"}`).Is(t, 201)
	c.Exec(t, `INSERT INTO stripe_subscription_items SELECT $1, 'sub_1', to_timestamp(i), '[]' FROM generate_series(1, 100) i`, s.ID)
	s.expect(t, stripe.Applied, s.SubscriptionUpdated(stripesim.Subscription{ID: "sub_1", Price: "price_basic", End: day(60)}, day(31)))
	assert.Equal(t, 1, c.Count(t, "licenses WHERE renews"))
	assert.Equal(t, 100, c.Count(t, "stripe_subscription_items"), "the oldest change is dropped")
}

func TestAConsumerThatMayNotWriteIssuesNothing(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	s := newShop(t, c)
	c.Admin.Patch(s.Path(), `{"abilities": ["licenses:read"]}`).Is(t, 200)
	assert.Contains(t, s.expect(t, stripe.Kept, s.invoice("sub_1", "price_basic")), "licenses:write")
	assert.Empty(t, s.Licenses(t))
}

func TestAnEventOfTheOtherModeIssuesNothing(t *testing.T) {
	t.Parallel()
	s := newShop(t, apptest.Start(t))
	sandbox := s
	sandbox.Livemode = false
	assert.Contains(t, s.expect(t, stripe.Kept, sandbox.invoice("sub_test", "price_basic")), "test event")
	test := keptEvents + "/" + s.kept(t)[0].ID
	s.Post(test+"/apply", `{"plan": "pro"}`).Fails(t, 422, "validation_failed")
	s.Delete(test).Is(t, 204)

	sandbox.configure(t)
	assert.Contains(t, s.expect(t, stripe.Kept, s.invoice("sub_live", "price_basic")), "live event")
	assert.Empty(t, s.Licenses(t))
	s.postponeRetries(t)
	s.configure(t)
	s.awaitNoneKept(t)
	assert.Equal(t, twoMonths, s.bought(t, ann))
}

func TestALockedOutConsumersOrdersWait(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	s := newShop(t, c)
	c.Admin.Patch(s.Path(), `{"active": false}`).Is(t, 200)
	assert.Contains(t, s.expect(t, stripe.Kept, s.invoice("sub_1", "price_basic")), "locked")
	s.postponeRetries(t)
	c.Admin.Patch(s.Path(), `{"active": true}`).Is(t, 200)
	s.awaitNoneKept(t)
	assert.Equal(t, twoMonths, s.bought(t, ann))

	c.Admin.Patch(s.Path(), `{"abilities": ["licenses:read"]}`).Is(t, 200)
	assert.Contains(t, s.expect(t, stripe.Kept, s.invoice("sub_2", "price_basic")), "licenses:write")
	s.postponeRetries(t)
	c.Admin.Patch(s.Path(), `{"abilities": ["licenses:read", "licenses:write"]}`).Is(t, 200)
	s.awaitNoneKept(t)
}

func TestAFullListMakesStripeSendAgain(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	s, other := newShop(t, c), newShop(t, c)
	c.Exec(t, `INSERT INTO stripe_kept_events (consumer_id, id, type, object_id, reference, happened_at, event, reason, due_at)
		SELECT $1, 'evt_' || i, 'invoice.paid', 'in_' || i, '', now(), '{}', '', 'infinity' FROM generate_series(2, $2::int) i`, s.ID, stripe.MaxKept)
	s.expect(t, stripe.Kept, s.invoice("sub_last", "price_new"))

	s.deliver(s.invoice("sub_over", "price_new")).Fails(t, 409, "quota_exceeded")
	s.expect(t, stripe.Kept, s.invoice("sub_last", "price_new"))
	s.expect(t, stripe.Applied, s.invoice("sub_usable", "price_basic"))
	other.expect(t, stripe.Kept, other.invoice("sub_over", "price_new"))

	s.Delete(keptEvents+"/evt_2").Is(t, 204)
	s.expect(t, stripe.Kept, s.invoice("sub_over", "price_new"))
}
