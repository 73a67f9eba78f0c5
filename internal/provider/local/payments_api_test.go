package local_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/testkit/apptest"
)

const payments = "/api/payments"

type paid struct {
	State   string `json:"state"`
	Renews  bool   `json:"renews"`
	License *sold  `json:"license"`
}

// payment is a payment for the subscription sub-1, which pays until the start of a year.
func payment(id, plan string, year int) string {
	return fmt.Sprintf(`{"id": %q, "reference": "sub-1", "plan": %q, "email": "ann@example.com", "paid_until": "%d-01-01T00:00:00Z"}`, id, plan, year)
}

func (v vendor) pay(t *testing.T, body string) sold {
	t.Helper()
	return *apptest.Data[paid](t, v.Post(payments, body)).License
}

func (v vendor) refund(t *testing.T, id string) paid {
	t.Helper()
	return apptest.Data[paid](t, v.Post(payments+"/"+id+"/refund", "").Is(t, 200))
}

func (l sold) standing() string { return fmt.Sprint(l.Plan, " ", l.Status, " ", l.ExpiresAt.Year()) }

func (v vendor) tiers(t *testing.T) {
	t.Helper()
	v.plan(t, "basic", `"duration": "P1Y", "max_activations": 2`)
	v.plan(t, "pro", `"duration": "P1Y", "max_activations": 5`)
}

func TestPayments(t *testing.T) {
	t.Parallel()
	asVendors(t, map[string]func(*testing.T, vendor){
		"a purchase, a renewal and their refunds": func(t *testing.T, v vendor) {
			v.tiers(t)
			v.Post(payments, payment("1", "basic", 2041)).Is(t, 201)
			l := v.pay(t, payment("2", "pro", 2042))
			assert.Equal(t, "pro active 2042", l.standing())
			assert.Equal(t, "basic active 2041", v.refund(t, "2").License.standing())
			v.refund(t, "1")
			v.Post(payments, payment("1", "basic", 2041)).Is(t, 200)
			assert.Equal(t, "suspended", v.cluster.Software(v.Consumer, l.Key).On(v.other).Verdict(t))
			assert.Len(t, apptest.Data[[]paid](t, v.Get(l.Path()+"/payments")), 2)
			for kind, want := range map[string]int{"payment.received": 2, "payment.refunded": 2, "license.created": 1, "license.renewed": 1, "license.suspended": 1} {
				assert.Equal(t, want, v.events(t, kind), kind)
			}
			assert.Equal(t, "basic active 2043", v.pay(t, payment("3", "basic", 2043)).standing())
		},
		"any order and any repeats, on any replica": func(t *testing.T, v vendor) {
			v.tiers(t)
			random := rand.New(rand.NewPCG(27, 1))
			for round := range 5 {
				own := strings.NewReplacer("sub-1", fmt.Sprint("sub-", round), "#", fmt.Sprint(round, "-"))
				calls := [][2]string{
					{payments, payment("#1", "basic", 2041)}, {payments, payment("#2", "pro", 2042)}, {payments, payment("#3", "basic", 2043)},
					{payments + "/#3/refund", ""}, {payments + "/#1/refund", ""},
				}
				order := random.Perm(2 * len(calls))
				statuses := v.race(len(order), func(i int, r *apptest.Replica) apptest.Answer {
					call := calls[order[i]/2]
					return v.On(r).Post(own.Replace(call[0]), own.Replace(call[1]))
				})
				assert.Equal(t, map[int]int{200: 7, 201: 3}, statuses)
				found := apptest.Data[[]sold](t, v.Get(licenses+own.Replace("?reference=sub-1")))
				require.Len(t, found, 1)
				assert.Equal(t, "pro active 2042", found[0].standing())
			}
		},
		"a refund waits for its payment": func(t *testing.T, v vendor) {
			v.tiers(t)
			assert.Equal(t, paid{State: "refunded"}, v.refund(t, "1"))
			assert.Equal(t, "basic suspended 2041", v.pay(t, payment("1", "basic", 2041)).standing())
		},
		"a repeat undoes nothing": func(t *testing.T, v vendor) {
			v.tiers(t)
			l := v.pay(t, payment("1", "basic", 2041))
			v.change(t, l, `{"plan": "pro", "expires_at": "2039-01-01T00:00:00Z"}`)
			assert.Equal(t, "pro active 2039", v.pay(t, payment("1", "BASIC", 2041)).standing())
			v.refund(t, "1")
			v.Post(l.Path()+"/suspend", "").Is(t, 200)
			assert.Equal(t, "suspended", v.pay(t, payment("2", "basic", 2042)).Status)
			v.refund(t, "2")
			v.Post(l.Path()+"/reinstate", "").Is(t, 200)
			assert.Equal(t, "active", v.refund(t, "2").License.Status)

			v.Delete(l.Path()).Is(t, 204)
			assert.Nil(t, apptest.Data[paid](t, v.Post(payments, payment("2", "basic", 2042)).Is(t, 200)).License)
			assert.Zero(t, v.cluster.Count(t, `payments WHERE consumer_id = $1 AND purchase IS NOT NULL`, v.ID))
			assert.NotEqual(t, l.ID, v.pay(t, payment("3", "basic", 2043)).ID)
		},
		"a license that has the reference is extended": func(t *testing.T, v vendor) {
			v.tiers(t)
			v.Post("/api/imports", `{"licenses": [{"key": "old-key", "reference": "sub-1", "plan": "basic", "expires_at": "2040-01-01T00:00:00Z"}]}`).Is(t, 200)
			l := v.pay(t, payment("1", "basic", 2041))
			assert.Equal(t, "old-key", l.Key)
			v.change(t, l, `{"reference": "crm-9"}`)
			assert.Equal(t, l.ID, v.pay(t, payment("2", "basic", 2042)).ID)
			v.refund(t, "1")
			assert.Equal(t, "basic active 2040", v.refund(t, "2").License.standing())
		},
		"a repeat can cancel a subscription, and cannot resume it": func(t *testing.T, v vendor) {
			v.tiers(t)
			l := v.pay(t, payment("1", "basic", 2041))
			v.pay(t, payment("2", "basic", 2042))
			cancel := strings.NewReplacer("}", `, "renews": false}`)
			renewing := func() bool { return v.cluster.Count(t, `licenses WHERE id = $1 AND renews`, l.ID) == 1 }
			v.pay(t, cancel.Replace(payment("1", "basic", 2041)))
			assert.True(t, renewing())
			v.pay(t, cancel.Replace(payment("2", "basic", 2042)))
			assert.False(t, apptest.Data[paid](t, v.Post(payments, payment("2", "basic", 2042))).Renews)
			assert.False(t, renewing())
		},
		"quantity multiplies the seats": func(t *testing.T, v vendor) {
			v.tiers(t)
			l := v.pay(t, `{"id": "1", "reference": "order", "plan": "pro", "email": " Ann <ann@example.com>", "quantity": 3}`)
			assert.Equal(t, new(15), l.MaxActivations)
			assert.WithinDuration(t, time.Now().AddDate(1, 0, 0), *l.ExpiresAt, 25*time.Hour)
		},
		"what cannot be used is refused, and leaves no trace": func(t *testing.T, v vendor) {
			v.tiers(t)
			v.Post(payments, payment("1", "gold", 2041)).Fails(t, 422, "validation_failed")
			v.Post(payments, `{"id": "1", "plan": "pro", "quantity": 0}`).Fails(t, 422, "validation_failed")
			first, _ := v.sell(t, `"reference": "sub-1"`)
			v.sell(t, `"reference": "sub-1"`)
			v.Post(payments, payment("1", "pro", 2041)).Fails(t, 422, "validation_failed")
			v.Delete(first.Path()).Is(t, 204)
			v.Post(payments, payment("1", "pro", 2041)).Is(t, 201)
			v.Post(payments, payment("1", "pro", 2042)).Fails(t, 422, "validation_failed")
			v.Post(payments, payment("1", "basic", 2041)).Fails(t, 422, "validation_failed")
		},
		"payments move with an export": func(t *testing.T, v vendor) {
			v.tiers(t)
			v.sell(t, `"reference": "sub-1", "plan": "basic", "expires_at": "2040-01-01T00:00:00Z"`)
			v.pay(t, payment("1", "pro", 2041))
			v.pay(t, payment("2", "pro", 2042))
			other := strings.NewReplacer("sub-1", "sub-2")
			v.pay(t, other.Replace(payment("3", "basic", 2041)))
			v.refund(t, "3")
			v.refund(t, "late")

			to := vendor{v.cluster.Local(), v.cluster, v.other}
			to.refund(t, "2")
			lines := strings.Split(strings.TrimSpace(string(v.Get("/api/export").Is(t, 200).Body)), "\n")
			call := fmt.Sprintf(`{"plans": [%s], "licenses": [%s]}`, strings.Join(lines[1:3], ","), strings.Join(lines[3:len(lines)-1], ","))
			for range 2 {
				assert.Equal(t, "0", part(t, to.Post("/api/imports", call), "failed"))
			}
			to.Post(payments, payment("1", "pro", 2041)).Is(t, 200)
			assert.Equal(t, "pro active 2041", to.pay(t, payment("late", "pro", 2050)).standing())
			assert.Equal(t, "basic active 2040", to.refund(t, "1").License.standing())
			assert.Equal(t, "basic active 2042", to.pay(t, other.Replace(payment("4", "basic", 2042))).standing())
		},
	})
}
