package local_test

import (
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"keyward/api/apitest"
	"keyward/internal/testkit/apptest"
)

func TestPlans(t *testing.T) {
	t.Parallel()
	const day = 24 * time.Hour
	asVendors(t, map[string]func(*testing.T, vendor){
		"a plan has a code of its own, and outlasts its licenses": func(t *testing.T, v vendor) {
			made := v.Keyed("plan").Post(plans, `{"code": " Pro ", "name": "Pro", "duration": "p1y"}`).Is(t, 201)
			apptest.AssertReplays(t, made, v.Keyed("plan").Post(plans, `{"code": "Pro", "name": "Pro", "duration": "P1Y"}`))
			assert.Equal(t, made.Body, v.Get(plans+"/pro").Body)
			assert.Equal(t, made.Body, v.Get(made.Header.Get("Location")).Body)
			v.Post(plans, `{"code": "PRO", "name": "Again"}`).Fails(t, 409, "code_taken")

			rival := v.cluster.Local()
			rival.Get(made.Header.Get("Location")).Fails(t, 404, "not_found")
			rival.Post(licenses, `{"name": "Theirs", "plan": `+part(t, made, "id")+`}`).Fails(t, 422, "validation_failed")

			l, _ := v.sell(t, `"plan": `+part(t, made, "id"))
			assert.Equal(t, "Pro", l.Plan)
			v.Delete(plans+"/pro").Fails(t, 409, "plan_in_use")
			v.Delete(l.Path()).Is(t, 204)
			v.Delete(plans+"/pro").Is(t, 204)
			v.Delete(plans+"/pro").Is(t, 204)
			assert.Equal(t, 1, v.events(t, "plan.deleted"))
		},
		"bad fields are named": func(t *testing.T, v vendor) {
			for _, bad := range []string{
				`"duration": "1 year"`, `"duration": "P"`, `"duration": "P1DT"`, `"duration": "P0D"`, `"duration": "P1.5D"`, `"grace": "-P1D"`,
				`"updates": "P999999999Y"`, `"seat_lease": "PT0S"`, `"certificate_life": "P11Y"`, `"starts": "soon"`, `"seat_by": "user"`,
				`"free_hosts": ["*"]`, `"free_hosts": ["[a]*"]`, `"meters": {"a": {}}`, `"meters": {"a": {"limit": 1, "resets": "week"}}`,
			} {
				problem := v.Post(plans, `{"code": "a", "name": "A", `+bad+`}`).Fails(t, 422, "validation_failed")
				assert.Contains(t, problem.Errors, strings.Split(bad, `"`)[1], bad)
			}
			assert.Len(t, v.Post(plans, `{}`).Fails(t, 422, "validation_failed").Errors, 2)
			assert.Contains(t, v.Post(licenses, `{"name": "A", "email": "ann"}`).Fails(t, 422, "validation_failed").Errors, "email")
		},
		"dates are fixed on joining, and the rest follows live": func(t *testing.T, v vendor) {
			v.plan(t, "pro", `"duration": "P10D", "grace": "P1D", "max_activations": 1, "entitlements": {"a": true, "b": true}`)
			l, software := v.sell(t, `"plan": "pro", "entitlements": {"b": false, "c": 1}`)
			assert.Equal(t, l.CreatedAt.Add(10*day), *l.ExpiresAt)
			assert.Nil(t, l.MaxActivations)
			assert.Equal(t, "not_activated", software.Verdict(t))

			v.Patch(plans+"/pro", `{"duration": "P1D", "grace": null, "max_activations": null, "entitlements": {"b": true, "d": 2}}`).Is(t, 200)
			assert.Equal(t, "valid", software.Needing("c", "d").Verdict(t))
			assert.Equal(t, "entitlement_missing", software.Needing("b").Verdict(t))
			assert.JSONEq(t, `{"product": null, "entitlements": {"b": false, "c": 1, "d": 2}, "max_activations": null, "meters": {}}`,
				part(t, v.Get(l.Path()), "effective"))
			assert.Equal(t, l, v.change(t, l, `{"plan": "pro", "max_activations": null, "entitlements": {"c": 1, "b": false}}`))
			assert.Zero(t, v.events(t, "license.updated"), "for a write that changes nothing")

			v.plan(t, "lifetime", `"updates": "P5D"`)
			moved := v.change(t, l, `{"plan": "lifetime", "grace": "P2D"}`)
			assert.Nil(t, moved.ExpiresAt)
			assert.Equal(t, "P2D", moved.Grace)
			assert.Equal(t, l.ExpiresAt, moved.UpdatesUntil, "updates last as long as the term that was paid for")
		},
		"a list's tag changes with a plan": func(t *testing.T, v vendor) {
			v.plan(t, "pro", `"max_activations": 1`)
			v.sell(t, `"plan": "pro"`)
			tag := v.Get(licenses).Header.Get("Etag")
			v.Patch(plans+"/pro", `{"max_activations": 2}`).Is(t, 200)
			assert.Contains(t, string(v.With("If-None-Match", tag).Get(licenses).Is(t, 200).Body), `"max_activations":2`)
		},
		"the first activation starts the clock, once": func(t *testing.T, v vendor) {
			v.plan(t, "boxed", `"duration": "P10D", "starts": "first_activation", "max_activations": 2`)
			l, software := v.sell(t, `"plan": "boxed"`)
			assert.Nil(t, v.change(t, l, `{"name": "Renamed"}`).ExpiresAt)
			first := apptest.Data[apptest.License](t, software.As("a").Activate())
			software.As("a").Deactivate().Is(t, 204)
			software.As("b").Activate().Is(t, 200)
			assert.Equal(t, first.CreatedAt.Add(10*day), *apptest.Data[sold](t, v.Get(l.Path())).ExpiresAt)
		},
		"product and release are checked when sent": func(t *testing.T, v vendor) {
			v.plan(t, "editor", `"product": "Editor", "updates": "P1Y", "certificate_life": "P10Y"`)
			_, software := v.sell(t, `"plan": "editor", "email": "ann@example.com", "reference": "order-7"`)
			assert.NotRegexp(t, "ann@|order-7", string(software.Post("/api/validate").Body))
			claims := certified(t, software)
			assert.Equal(t, time.Unix(claims.IssuedAt, 0).UTC().Year()+10, time.Unix(claims.Expiry, 0).UTC().Year())
			assert.Equal(t, [2]string{"editor", "Editor"}, [2]string{claims.Plan, claims.Product})

			software.Product = "viewer"
			assert.Equal(t, "product_mismatch", software.As("a").Activate().Fails(t, 422, "license_invalid").Verdict)
			software.Product, software.ReleasedAt = "editor", "2020-01-01T00:00:00Z"
			assert.Equal(t, "valid", software.Verdict(t))
			software.ReleasedAt = "2900-01-01T00:00:00Z"
			assert.Equal(t, "version_not_covered", software.Verdict(t))
		},
		"grace keeps a license valid": func(t *testing.T, v vendor) {
			l, software := v.sell(t, `"grace": "P2D", "expires_at": `+fromNow(-day))
			assert.True(t, l.InGrace && l.Status == "active")
			assert.Equal(t, "true", part(t, software.Post("/api/validate"), "in_grace"))
			assert.Equal(t, l.ExpiresAt.Add(2*day).Unix(), certified(t, software).Expiry)
			assert.Len(t, apptest.Data[[]sold](t, v.Get(licenses+"?status=active")), 1)

			v.change(t, l, `{"grace": "PT1H"}`)
			assert.Equal(t, "expired", software.Verdict(t))
			assert.Len(t, apptest.Data[[]sold](t, v.Get(licenses+"?status=expired")), 1)
		},
		"racing renewals all count, and a repeated until does not": func(t *testing.T, v vendor) {
			v.plan(t, "monthly", `"duration": "P1M"`)
			l, _ := v.sell(t, `"plan": "monthly", "expires_at": "2040-01-31T00:00:00Z"`)
			assert.Equal(t, map[int]int{200: 12}, v.race(12, func(i int, r *apptest.Replica) apptest.Answer {
				return v.On(r).Keyed(strconv.Itoa(i/2)).Post(l.Path()+"/renew", "{}")
			}))
			assert.Equal(t, `"2040-07-31T00:00:00Z"`, part(t, v.Get(l.Path()), "expires_at"))
			for _, until := range []string{"2041", "2041", "2039"} {
				assert.Equal(t, `"2041-01-01T00:00:00Z"`, part(t, v.Post(l.Path()+"/renew", `{"until": "`+until+`-01-01T00:00:00Z"}`), "expires_at"))
			}
			v.Post(l.Path()+"/renew", `{"until": null}`).Fails(t, 422, "validation_failed")
			assert.Equal(t, 7, v.events(t, "license.renewed"))
		},
		"notices come once for each expiry": func(t *testing.T, v vendor) {
			noticed := func(kind string, want int) {
				t.Helper()
				v.cluster.AwaitCount(t, want, `events WHERE consumer_id = $1 AND type = $2 AND details->>'email' = 'ann@example.com'`, v.ID, kind)
			}
			const ann = `"email": "Ann <ann@example.com>", `
			v.sell(t, ann+`"expires_at": `+fromNow(-day))
			v.sell(t, ann+`"expires_at": `+fromNow(8*day))
			l, _ := v.sell(t, ann+`"grace": "P2D", "expires_at": `+fromNow(6*day))
			noticed("license.expiring", 1)
			v.change(t, l, `{"expires_at": `+fromNow(-day)+`}`)
			noticed("license.expiring", 2)
			assert.Zero(t, v.events(t, "license.expired"), "in grace, or imported")
			v.change(t, l, `{"grace": null}`)
			noticed("license.expired", 1)
			v.cluster.AwaitCount(t, 0, `licenses WHERE id = $1 AND expires_at <> expired_noticed`, l.ID)
			assert.Equal(t, 2, v.events(t, "license.expiring"))
		},
		"a reason goes into the trail": func(t *testing.T, v vendor) {
			l, _ := v.sell(t, `"reference": "order-7"`)
			v.Post(l.Path()+"/suspend", `{"reason": "Chargeback,\r\nsee the bank's mail"}`).Is(t, 200)
			assert.Contains(t, string(v.Get("/api/events?type=license.suspended").Body), `"reference":"order-7","reason":"Chargeback, see the bank's mail"`)
		},
		"lists filter by plan, email and expiry": func(t *testing.T, v vendor) {
			v.plan(t, "pro", `"trial": false`)
			late, _ := v.sell(t, `"plan": "pro", "expires_at": "2042-01-01T00:00:00Z"`)
			soon, _ := v.sell(t, `"email": "Åsa@Example.com", "expires_at": "2040-01-01T00:00:00Z"`)
			middle, _ := v.sell(t, `"plan": "pro", "expires_at": "2041-01-01T00:00:00Z"`)
			v.sell(t, `"email": "never@example.com"`)
			for query, want := range map[string][]sold{
				"plan=PRO": {middle, late}, "plan=other": nil, "email=%C3%A5sa@example.COM": {soon},
				"expires_before=2042-01-01T00:00:00Z": {soon, middle}, "expires_after=2030-01-01T02:00:00+02:00": {soon, middle, late},
				"plan=pro&expires_after=2030-01-01T00:00:00Z": {middle, late},
			} {
				var found []sold
				for next := ""; ; {
					page := v.Get(licenses + "?per_page=1&" + query + "&cursor=" + next)
					if found, next = append(found, apptest.Data[[]sold](t, page)...), page.Meta(t).NextCursor; next == "" {
						break
					}
				}
				assert.Equal(t, want, found, query)
			}
			v.Get(licenses+"?expires_after=2030-01-01T00:00:00Z&cursor="+v.Get(licenses+"?per_page=1").Meta(t).NextCursor).Fails(t, 422, "validation_failed")
		},
		"a change obeys If-Match": func(t *testing.T, v vendor) {
			v.plan(t, "pro", `"trial": false`)
			l, _ := v.sell(t, `"plan": "pro"`)
			shop := v.cluster.Statamic()
			for path, client := range map[string]apptest.Client{
				l.Path(): v.Client, plans + "/pro": v.Client, v.Path(): v.cluster.Admin.Client, shop.Issue(t, "shop.example.com").Path(): shop.Client,
			} {
				read := client.With("If-Match", client.Get(path).Header.Get("Etag"))
				first := read.Patch(path, `{"name": "First"}`).Is(t, 200)
				read.Patch(path, `{"name": "Second"}`).Fails(t, 412, "precondition_failed")
				assert.Equal(t, `"First"`, part(t, client.Get(path), "name"))
				client.With("If-Match", `"other", W/`+first.Header.Get("Etag")).Patch(path, `{"name": "Third"}`).Is(t, 200)
			}
		},
		"an outside provider has none of this": func(t *testing.T, v vendor) {
			shop := v.cluster.Statamic()
			for _, a := range []apptest.Answer{
				shop.Get(plans), shop.Post(plans, `{"code": "a", "name": "A"}`), shop.Get(licenses + "?plan=a"),
				shop.Get(licenses + "?expires_before=2040-01-01T00:00:00Z"), shop.Post(licenses+"/a/renew", "{}"),
				shop.Post(licenses+"/a/usage", `{"meter": "a", "amount": 1}`), shop.Post(licenses, `{"name": "A", "domain": "a.example.com", "plan": "a"}`),
			} {
				a.Fails(t, 422, "unsupported_by_provider")
			}
		},
		"every route names an unknown query parameter": func(t *testing.T, v vendor) {
			admin := v.cluster.Admin
			for _, route := range apitest.Routes() {
				if method, path, _ := strings.Cut(route, " "); strings.HasPrefix(path, "/api/") && method != http.MethodOptions {
					assert.Contains(t, admin.Do(method, path+"?refer_ence=x", "{}").Fails(t, 422, "validation_failed").Errors, "refer_ence", route)
				}
			}
			admin.Get(licenses+"?_=1").Is(t, 200)
			admin.Get("/api/me?_t=1").Is(t, 200)
		},
	})
}
