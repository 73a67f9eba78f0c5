package stripe_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"keyward/internal/stripe"
	"keyward/internal/stripe/stripesim"
	"keyward/internal/testkit/apptest"
	"keyward/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const (
	ann        = "ann@example.com"
	keptEvents = "/api/stripe/events"
)

// start is when the tests' subscriptions begin. Their first month has just ended.
var start = time.Now().UTC().Truncate(time.Second).AddDate(0, 0, -31)

func day(n int) time.Time { return start.AddDate(0, 0, n) }

// shop is a vendor with a live Stripe account and three plans.
type shop struct {
	apptest.Consumer
	stripesim.Account
	cluster *apptest.Cluster
}

func newShop(t *testing.T, c *apptest.Cluster) shop {
	t.Helper()
	s := shop{Consumer: c.Local(), Account: stripesim.Account{Secret: stripesim.NewID("whsec_"), Livemode: true}, cluster: c}
	s.configure(t)
	for _, plan := range []string{
		`"code": "basic", "duration": "P1Y", "max_activations": 2, "stripe_prices": ["price_basic", "price_basic_yearly"]`,
		`"code": "pro", "duration": "P1Y", "max_activations": 5, "stripe_prices": ["price_pro"]`,
		`"code": "forever", "max_activations": 1`,
	} {
		s.Post("/api/plans", `{"name": "Plan", `+plan+`}`).Is(t, http.StatusCreated)
	}
	return s
}

func (s shop) configure(t *testing.T) {
	t.Helper()
	s.Do(http.MethodPut, "/api/stripe", fmt.Sprintf(`{"signing_secret": %q, "livemode": %t}`, s.Secret, s.Livemode)).Is(t, http.StatusOK)
}

func (s shop) deliver(e stripesim.Event) apptest.Answer {
	return s.deliverSigned(e, s.Signature(e, time.Now()))
}

func (s shop) deliverSigned(e stripesim.Event, signature string) apptest.Answer {
	return s.cluster.Client("").With("Stripe-Signature", signature).Post(stripe.Path(s.ID), string(e))
}

// expect delivers an event that must have the given outcome, and returns the reason for it.
func (s shop) expect(t *testing.T, want stripe.Outcome, e stripesim.Event) string {
	t.Helper()
	result := apptest.Data[stripe.Result](t, s.deliver(e))
	require.Equal(t, want, result.Outcome, result.Reason)
	return result.Reason
}

// invoice returns the invoice.paid of a subscription's first month, with a line for each price.
func (s shop) invoice(subscription string, prices ...string) stripesim.Event {
	in := stripesim.Invoice{ID: "in_" + subscription, Subscription: subscription, Email: ann}
	for _, price := range prices {
		in.Lines = append(in.Lines, stripesim.Line{Price: price, Amount: 900, End: day(60)})
	}
	return s.InvoicePaid(in)[0]
}

type kept struct {
	ID, Reason, Email string
	Prices            []string
}

func (s shop) kept(t *testing.T) []kept {
	t.Helper()
	return apptest.Data[[]kept](t, s.Get(keptEvents))
}

func (s shop) awaitNoneKept(t *testing.T) {
	t.Helper()
	s.cluster.AwaitCount(t, 0, "stripe_kept_events WHERE consumer_id = $1", s.ID)
}

// postponeRetries leaves only a mended cause to bring a retry about.
func (s shop) postponeRetries(t *testing.T) {
	t.Helper()
	s.cluster.Exec(t, `UPDATE stripe_kept_events SET due_at = 'infinity' WHERE consumer_id = $1`, s.ID)
}

// bought is what a customer's license comes to. Until is zero if it never expires.
type bought struct {
	Plan      string
	Until     time.Time
	Seats     int
	Suspended bool
	Renews    bool
}

// bought returns the one license of an address.
func (s shop) bought(t *testing.T, email string) (b bought) {
	t.Helper()
	require.Equal(t, 1, s.cluster.Count(t, "licenses WHERE consumer_id = $1 AND email = $2", s.ID, email))
	var until *time.Time
	require.NoError(t, s.cluster.DB.QueryRow(t.Context(), `
		SELECT p.code, expires_at, coalesce(l.max_activations, (terms->>'max_activations')::int), unpaid,
			l.renews
		FROM licenses l JOIN plans p ON p.id = plan_id WHERE l.consumer_id = $1 AND email = $2`, s.ID, email).
		Scan(&b.Plan, &until, &b.Seats, &b.Suspended, &b.Renews))
	if until != nil {
		b.Until = until.UTC()
	}
	return b
}
