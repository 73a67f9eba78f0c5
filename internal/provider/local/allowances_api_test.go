package local_test

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/testkit/apptest"
)

func TestSeatsAndMetersOfAPlan(t *testing.T) {
	t.Parallel()
	silentFor := func(t *testing.T, v vendor, l sold, d time.Duration) {
		t.Helper()
		v.cluster.Exec(t, `UPDATE activations SET last_seen_at = last_seen_at - $2::interval WHERE license_id = $1`, l.ID, d)
	}
	use := func(client apptest.Client, l sold, amount int) apptest.Answer {
		return client.Post(l.Path()+"/usage", fmt.Sprintf(`{"meter": "calls", "amount": %d}`, amount))
	}
	asVendors(t, map[string]func(*testing.T, vendor){
		"a floating seat lasts while it is heard from": func(t *testing.T, v vendor) {
			v.plan(t, "floating", `"max_activations": 1, "seat_lease": "PT10M"`)
			l, software := v.sell(t, `"plan": "floating", "domain": "example.com"`)
			a := software.At("example.com").As("a")
			a.Activate().Is(t, 200)
			silentFor(t, v, l, 9*time.Minute)
			claims := certified(t, a)
			assert.LessOrEqual(t, claims.Expiry-time.Now().Unix(), int64(60))

			held, err := v.cluster.DB.Begin(t.Context())
			require.NoError(t, err)
			_, err = held.Exec(t.Context(), `SELECT FROM licenses WHERE id = $1 FOR UPDATE`, l.ID)
			require.NoError(t, err)
			a.At("").Heartbeat().Is(t, 200)
			require.NoError(t, held.Rollback(t.Context()))
			silentFor(t, v, l, 9*time.Minute)
			a.As("b").Activate().Fails(t, 409, "activation_limit")

			silentFor(t, v, l, time.Minute)
			assert.Equal(t, "not_activated", a.Verdict(t))
			assert.Equal(t, "not_activated", a.Heartbeat().Fails(t, 422, "license_invalid").Verdict)
			assert.JSONEq(t, `{"used": 0, "limit": 1}`, part(t, a.Post("/api/validate"), "seats"))
			assert.Empty(t, seatsOf(t, v.Consumer, l.License))
			assert.Equal(t, map[int]int{200: 1, 409: 9}, v.race(10, func(i int, r *apptest.Replica) apptest.Answer {
				return a.On(r).As(strconv.Itoa(i)).Activate()
			}))
			assert.Equal(t, 2, v.events(t, "license.activated"))

			v.Post(l.Path()+"/suspend", "").Is(t, 200)
			assert.Equal(t, "suspended", a.Heartbeat().Fails(t, 422, "license_invalid").Verdict)
		},
		"a site's seat holds for that site": func(t *testing.T, v vendor) {
			v.plan(t, "site", `"max_activations": 1, "seat_by": "domain", "free_hosts": ["Staging.*", "*.test", "localhost"]`)
			_, software := v.sell(t, `"plan": "site", "domain": "example.com"`)
			software.At("https://WWW.example.com/").Activate().Is(t, 200)
			software.At("example.com").As("any").Activate().Is(t, 200)
			software.At("shop.example.com").Activate().Fails(t, 409, "activation_limit")
			assert.Equal(t, "null", part(t, software.At("shop.test").Activate(), "id"))
			for host, want := range map[string]string{
				"example.com": "valid", "shop.example.com": "not_activated", "staging.example.com": "valid",
				"localhost:3000": "valid", "a.b.test": "valid", "latest": "domain_mismatch", "": "domain_mismatch",
			} {
				assert.Equal(t, want, software.At(host).Verdict(t), host)
			}
			assert.Equal(t, "example.com", certified(t, software.At("www.example.com")).Site)
			assert.Equal(t, []string{"shop.test"}, certified(t, software.At("shop.test")).Domains)
			software.At("www.example.com").Deactivate().Is(t, 204)
			software.At("shop.example.com").Activate().Is(t, 200)
		},
		"activating again updates the seat": func(t *testing.T, v vendor) {
			l, _ := v.sell(t, `"max_activations": 1`)
			v.Post(l.Path()+"/activations", `{"fingerprint": "a", "domain": "old.example.com", "label": "Old"}`).Is(t, 201)
			again := v.Post(l.Path()+"/activations", `{"fingerprint": "a", "domain": "new.example.com"}`)
			assert.Equal(t, `"new.example.com" "Old"`, part(t, again, "domain")+" "+part(t, again, "label"))
		},
		"a meter is exact in a race": func(t *testing.T, v vendor) {
			v.plan(t, "api", `"meters": {"calls": {"limit": 20, "resets": "month"}}`)
			l, software := v.sell(t, `"plan": "api"`)
			use(v.Client, l, 21).Fails(t, 409, "meter_exhausted")
			assert.Equal(t, map[int]int{200: 20, 409: 10}, v.race(30, func(_ int, r *apptest.Replica) apptest.Answer { return use(v.On(r), l, 1) }))
			assert.Equal(t, 1, v.events(t, "license.meter_exhausted"))

			v.change(t, l, `{"meters": {"calls": {"limit": 25}}}`)
			first := use(v.Keyed("once"), l, 3)
			apptest.AssertReplays(t, first, use(v.Keyed("once"), l, 3))
			assert.JSONEq(t, `{"calls": {"used": 23, "limit": 25, "resets_at": `+part(t, first, "resets_at")+`}}`,
				part(t, software.Post("/api/validate"), "meters"))
			v.cluster.Exec(t, `UPDATE meter_counts SET since = since - interval '32 days' WHERE license_id = $1`, l.ID)
			assert.Equal(t, "5", part(t, use(v.Client, l, 5), "used"))
			assert.Equal(t, "0", part(t, use(v.Client, l, -9), "used"))

			v.Post(l.Path()+"/usage", `{"meter": "other", "amount": 1}`).Fails(t, 422, "validation_failed")
			v.Post(l.Path()+"/suspend", "").Is(t, 200)
			assert.Equal(t, "suspended", use(v.Client, l, 1).Fails(t, 422, "license_invalid").Verdict)
		},
		"an installation gets one trial of a product": func(t *testing.T, v vendor) {
			v.plan(t, "try", `"product": "editor", "duration": "P14D", "trial": true, "max_activations": 5`)
			v.plan(t, "try-again", `"product": "editor", "trial": true`)
			v.plan(t, "paid", `"product": "editor", "max_activations": 2`)
			start := func(r *apptest.Replica, plan, fingerprint string) apptest.Answer {
				return v.cluster.Client("").On(r).Post("/api/trials", fmt.Sprintf(`{"consumer": %q, "plan": %q, "fingerprint": %q}`, v.ID, plan, fingerprint))
			}
			start(v.other, "paid", "a").Fails(t, 404, "not_found")
			assert.Equal(t, map[int]int{201: 1, 200: 9}, v.race(10, func(_ int, r *apptest.Replica) apptest.Answer { return start(r, "try", "a") }))
			l := apptest.Data[[]sold](t, v.Get(licenses))[0]
			software := v.cluster.Software(v.Consumer, l.Key)
			assert.Equal(t, "valid", software.As("a").Verdict(t))
			software.As("a").Deactivate().Is(t, 204)
			software.As("b").Activate().Fails(t, 409, "activation_limit")

			v.change(t, l, `{"expires_at": "2020-01-01T00:00:00Z"}`)
			again := start(v.other, "try-again", "a").Is(t, 200)
			assert.Equal(t, `"expired" "`+l.Key+`"`, part(t, again, "code")+" "+part(t, again, "key"))
			v.change(t, l, `{"plan": "paid"}`)
			software.As("b").Activate().Is(t, 200)
			start(v.other, "try", "a").Fails(t, 409, "trial_used")
			v.Delete(l.Path()).Is(t, 204)
			start(v.other, "try", "a").Fails(t, 409, "trial_used")

			assert.Equal(t, map[int]int{201: 2, 429: 4}, v.race(6, func(i int, r *apptest.Replica) apptest.Answer { return start(r, "try", strconv.Itoa(i)) }))
		},
	}, "TRIAL_RATE=3")
}
