package local_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"keyward/internal/testkit/apptest"
)

// activateAll takes a seat for each of n machines, and returns them oldest first.
func activateAll(t *testing.T, software apptest.Software, n int) (machines []apptest.Software) {
	t.Helper()
	for i := range n {
		machine := software.As("pc-" + strconv.Itoa(i))
		machine.Activate().Is(t, 200)
		machines = append(machines, machine)
	}
	return machines
}

func assertOnlyOldestAreValid(t *testing.T, machines []apptest.Software, valid int) {
	t.Helper()
	for i, machine := range machines {
		assert.Equal(t, i < valid, machine.Verdict(t) == "valid", "machine %d", i)
	}
}

func TestSeatsFollowTheLimit(t *testing.T) {
	t.Parallel()
	asVendors(t, map[string]func(*testing.T, vendor){
		"a move from 5 seats to 2 frees the newest 3": func(t *testing.T, v vendor) {
			v.plan(t, "five", `"max_activations": 5`)
			v.plan(t, "two", `"max_activations": 2`)
			l, software := v.sell(t, `"plan": "five", "max_activations": 5`)
			machines := activateAll(t, software, 5)
			v.change(t, l, `{"plan": "two"}`)
			assertOnlyOldestAreValid(t, machines, 2)
			assert.Equal(t, 3, v.events(t, "license.deactivated"))
			v.change(t, l, `{"max_activations": 1}`)
			assert.Equal(t, 4, v.events(t, "license.deactivated"))
			assert.Equal(t, "0", part(t, v.Get(l.Path()+"/outstanding-certificates"), "count"))
		},
		"a plan's lower limit holds at once": func(t *testing.T, v vendor) {
			v.plan(t, "team", `"max_activations": 5, "seat_lease": "PT1H"`)
			_, software := v.sell(t, `"plan": "team"`)
			machines := activateAll(t, software, 5)
			v.Patch(plans+"/team", `{"max_activations": 2}`).Is(t, 200)
			assertOnlyOldestAreValid(t, machines, 2)
			machines[1].Heartbeat().Is(t, 200)
			machines[2].Heartbeat().Fails(t, 422, "license_invalid")
			machines[2].Activate().Fails(t, 409, "activation_limit")
			machines[1].Activate().Is(t, 200)
			assert.Equal(t, 3, v.events(t, "license.deactivated"))
		},
		"sites give way to fingerprints": func(t *testing.T, v vendor) {
			v.plan(t, "site", `"max_activations": 1, "seat_by": "domain"`)
			l, software := v.sell(t, `"plan": "site"`)
			v.Post(l.Path()+"/activations", `{"domain": "example.com"}`).Is(t, 201)
			v.Patch(plans+"/site", `{"seat_by": "fingerprint"}`).Is(t, 200)
			v.Post(l.Path()+"/activations", `{"fingerprint": "example.org", "domain": "example.org"}`).Is(t, 201)
			software.As("another").Activate().Fails(t, 409, "activation_limit")
		},
	})
}

func TestOneSeatIsNotFiftyOfflineMachines(t *testing.T) {
	t.Parallel()
	asVendors(t, map[string]func(*testing.T, vendor){
		"more seats bring long certificates back": func(t *testing.T, v vendor) {
			v.plan(t, "offline", `"max_activations": 1, "certificate_life": "P1Y"`)
			l, software := v.sell(t, `"plan": "offline"`)
			for _, name := range []string{"a", "b", "c"} {
				software.As(name).Activate().Is(t, 200)
				software.As(name).Deactivate().Is(t, 204)
			}
			software.As("d").Activate().Is(t, 200)
			isLong := func() bool {
				return time.Until(time.Unix(certified(t, software.As("d")).Expiry, 0)) > 48*time.Hour
			}
			assert.False(t, isLong())
			v.change(t, l, `{"max_activations": 50}`)
			assert.True(t, isLong())
		},
		"the fourth machine gets a day": func(t *testing.T, v vendor) {
			v.plan(t, "offline", `"max_activations": 1, "certificate_life": "P1Y"`)
			l, software := v.sell(t, `"plan": "offline"`)
			isLong := func(machine apptest.Software) bool {
				return time.Until(time.Unix(certified(t, machine).Expiry, 0)) > 25*time.Hour
			}
			for range 4 { // One machine that comes and goes counts once.
				software.As("pc-0").Activate().Is(t, 200)
				software.As("pc-0").Deactivate().Is(t, 204)
			}
			for i := range 50 {
				machine := software.As("pc-" + strconv.Itoa(i))
				machine.Activate().Is(t, 200)
				assert.Equal(t, i < 3, isLong(machine), i)
				machine.Deactivate().Is(t, 204)
			}
			count := l.Path() + "/outstanding-certificates"
			assert.Equal(t, "3", part(t, v.Get(count), "count"))
			last := software.As("last")
			last.Activate().Is(t, 200)
			v.Delete(count).Is(t, 204)
			assert.Equal(t, "0", part(t, v.Get(count), "count"))
			assert.True(t, isLong(last))
		},
	})
}

func TestPaidTermsAreStored(t *testing.T) {
	t.Parallel()
	asVendors(t, map[string]func(*testing.T, vendor){
		"a term without a seat limit starts at its first activation": func(t *testing.T, v vendor) {
			v.plan(t, "box", `"duration": "P1Y", "starts": "first_activation"`)
			l, software := v.sell(t, `"plan": "box"`)
			assert.Equal(t, "not_activated", software.Verdict(t))
			for _, name := range []string{"expires_at", "created_at"} {
				assert.Contains(t, v.Patch(l.Path(), `{"name": "A", "`+name+`": null}`).Fails(t, 422, "validation_failed").Errors, name)
			}
			software.As("pc").Activate().Is(t, 200)
			assert.Equal(t, "valid", software.Verdict(t))
			assert.NotEqual(t, "null", part(t, v.Get(l.Path()), "expires_at"))
		},
		"a stored NUL does not stop a plan from issuing": func(t *testing.T, v vendor) {
			v.plan(t, "nul", `"entitlements": {"a": "HERE"}, "max_activations": 1`)
			v.plan(t, "next", `"max_activations": 2`)
			v.cluster.Exec(t, `UPDATE plans SET terms = replace(terms::text, 'HERE', '\u0000')::json WHERE consumer_id = $1`, v.ID)
			l, software := v.sell(t, `"plan": "nul"`)
			assertOnlyOldestAreValid(t, activateAll(t, software, 1), 1)
			v.change(t, l, `{"plan": "next"}`)
		},
		"an amount of 0 writes nothing, and a top-up lasts one period": func(t *testing.T, v vendor) {
			l, _ := v.sell(t, `"meters": {"calls": {"limit": 100, "resets": "billing_day"}}`)
			post := func(route, amount string) apptest.Answer {
				return v.Post(l.Path()+route, `{"meter": "calls", "amount": `+amount+`}`)
			}
			assert.Equal(t, "500", part(t, post("/top-up", "400"), "limit"))
			assert.Equal(t, "450", part(t, post("/usage", "450"), "used"))
			post("/usage", "51").Fails(t, 409, "meter_exhausted")
			post("/top-up", "-401").Fails(t, 422, "validation_failed")
			v.cluster.Exec(t, `UPDATE meter_counts SET since = since - interval '32 days' WHERE license_id = $1`, l.ID)
			assert.Equal(t, "100", part(t, post("/usage", "0"), "limit"))
			assert.Equal(t, 1, v.cluster.Count(t, `meter_counts WHERE license_id = $1 AND used = 450`, l.ID))
			post("/usage", "101").Fails(t, 409, "meter_exhausted")
			assert.Equal(t, "100", part(t, post("/usage", "1"), "limit"))
		},
		"a new billing day keeps the count and its top-up": func(t *testing.T, v vendor) {
			v.plan(t, "api", `"duration": "P1M", "meters": {"calls": {"limit": 10, "resets": "billing_day"}}`)
			expiry := func(days int) string {
				return `"expires_at": "` + time.Now().AddDate(1, 0, days).Format(time.RFC3339) + `"`
			}
			l, _ := v.sell(t, `"plan": "api", `+expiry(-10))
			v.Post(l.Path()+"/top-up", `{"meter": "calls", "amount": 100}`).Is(t, 200)
			v.cluster.Exec(t, `UPDATE meter_counts SET since = now() - interval '5 days' WHERE license_id = $1`, l.ID)
			v.change(t, l, `{`+expiry(-2)+`}`)
			assert.Equal(t, "110", part(t, v.Post(l.Path()+"/usage", `{"meter": "calls", "amount": 0}`), "limit"))
		},
		"a term that waits cannot move to a plan that starts at issue": func(t *testing.T, v vendor) {
			v.plan(t, "waits", `"duration": "P1M", "starts": "first_activation"`)
			v.plan(t, "yearly", `"duration": "P1Y"`)
			l, _ := v.sell(t, `"plan": "waits"`)
			assert.Contains(t, v.Patch(l.Path(), `{"plan": "yearly"}`).Fails(t, 422, "validation_failed").Errors, "expires_at")
		},
		"the billing day, a top-up and the certificate count survive an import": func(t *testing.T, v vendor) {
			l, software := v.sell(t, `"expires_at": "2041-01-31T00:00:00Z", "max_activations": 1, "meters": {"calls": {"limit": 100}}`)
			v.Post(l.Path()+"/renew", `{"by": "P1M"}`).Is(t, 200)
			v.Post(l.Path()+"/top-up", `{"meter": "calls", "amount": 5}`).Is(t, 200)
			activateAll(t, software, 1)[0].Deactivate().Is(t, 204)
			line := strings.Split(string(v.Get("/api/export").Body), "\n")[1]

			moved := v.cluster.Local()
			moved.Post("/api/imports", `{"licenses": [`+line+`]}`).Is(t, 200)
			path := licenses + "/" + l.Key
			assert.Equal(t, `"2041-03-31T00:00:00Z"`, part(t, moved.Post(path+"/renew", `{"by": "P1M"}`), "expires_at"))
			assert.Equal(t, "105", part(t, moved.Post(path+"/usage", `{"meter": "calls", "amount": 0}`), "limit"))
			assert.Equal(t, "1", part(t, moved.Get(path+"/outstanding-certificates"), "count"))
		},
	})
}
