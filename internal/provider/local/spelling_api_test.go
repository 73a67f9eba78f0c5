package local_test

import (
	"crypto/rand"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"keyward/internal/license"
	"keyward/internal/testkit/apptest"
)

func TestInputAsPeopleSendIt(t *testing.T) {
	t.Parallel()
	asVendors(t, map[string]func(*testing.T, vendor){
		"a generated key is found however it was mangled": func(t *testing.T, v vendor) {
			const key = "OIBAC-DEFGH-23456-7ZYXW-OOIIB"
			l, software := v.sell(t, `"key": "`+key+`"`)
			for _, typed := range []string{
				"OIBAC-DEFGH-23\r\n456-7ZYXW-OOIIB", "OIBAC - DEFGH - 23456 - 7ZYXW - OOIIB", "\u200eOIBAC\u2011DEFGH\u201323456\u2014\u00ad7ZYXW\u2212OOIIB\u2060",
				strings.ToLower(key), "oibacdefgh234567zyxwooiib", "018AC-DEFGH-23456-7ZYXW-00118", "OIBAC DEFGH 23456 7ZYXW OOIIB", "ＯＩＢＡＣ－DEFGH-23456-7ZYXW-OOIIB",
			} {
				software.Key, software.Consumer = typed, "\u200b"+strings.ToUpper(v.ID)
				assert.Equal(t, "valid", software.Verdict(t), "%q", typed)
				software.As("desk").Activate().Is(t, 200)
				software.As("desk").Heartbeat().Is(t, 200)
				software.As("desk").Deactivate().Is(t, 204)
				path := licenses + "/" + url.PathEscape(typed)
				assert.Equal(t, l.ID, apptest.Data[sold](t, v.Get(path)).ID)
				assert.Equal(t, l.ID, apptest.Data[sold](t, v.Patch(path, `{"name": "Found"}`)).ID)
			}
			v.Get(licenses+"/"+url.PathEscape(l.ID[:9]+"\r\n"+l.ID[9:])).Is(t, 200)
		},
		"an imported key is found in any case, and with spaces for its hyphens": func(t *testing.T, v vendor) {
			l, software := v.sell(t, `"key": "PXS-7F3A-91BC"`)
			for _, typed := range []string{"pxs-7f3a-91bc", "PXS 7F3A 91BC", "pxs7f3a91bc"} {
				software.Key = typed
				assert.Equal(t, "valid", software.Verdict(t), typed)
				software.As("desk").Activate().Is(t, 200)
				assert.Equal(t, l.ID, apptest.Data[sold](t, v.Get(licenses+"/"+url.PathEscape(typed))).ID)
				assert.Equal(t, 1, v.cluster.Count(t, `licenses WHERE id = $1 AND corrected_key($2) = $3`, l.ID, typed, license.CorrectedKey(typed)))
			}
			v.Post(licenses, `{"name": "Twin", "key": "pxs-7f3a-91bc"}`).Fails(t, 409, "key_taken")

			v.Post("/api/imports", `{"licenses": [{"key": "pxs-7f3a-91bc", "suspended": true}]}`).Is(t, 200)
			for typed, verdict := range map[string]string{"PXS-7F3A-91BC": "valid", "pxs-7f3a-91bc": "suspended", "PXS 7F3A 91BC": "not_found"} {
				software.Key = typed
				assert.Equal(t, verdict, software.Verdict(t), "%s names two licenses, or just one as it is spelled", typed)
			}
		},
		"one machine at a hosting company can be licensed": func(t *testing.T, v vendor) {
			for _, host := range []string{"ec2-54-1-2-3.compute-1.amazonaws.com", "p01--app--abcd.code.run", "eu-west-1.compute.amazonaws.com"} {
				_, software := v.sell(t, `"domain": "`+host+`"`)
				assert.Equal(t, "valid", software.At(host).Verdict(t))
				assert.Equal(t, "domain_mismatch", software.At("someone-else."+host).Verdict(t))
			}
			v.Post(licenses, `{"name": "All", "domain": "github.io"}`).Fails(t, 422, "validation_failed")
		},
		"an exact match wins": func(t *testing.T, v vendor) {
			const key = "AAAAA-BBBBB-CCCCC-DDDDD-EEEEE"
			_, upper := v.sell(t, `"key": "`+key+`"`)
			lower := upper
			lower.Key = strings.ToLower(key)
			v.Post(licenses, `{"name": "Twin", "key": "`+lower.Key+`"}`).Fails(t, 409, "key_taken")
			v.Post("/api/imports", `{"licenses": [{"suspended": true, "key": "`+lower.Key+`"}]}`).Is(t, 200)
			assert.Equal(t, "valid", upper.Verdict(t))
			assert.Equal(t, "suspended", lower.Verdict(t))
			assert.Equal(t, "suspended", lower.As("desk").Activate().Fails(t, 422, "license_invalid").Verdict)
			v.Delete(licenses+"/"+lower.Key).Is(t, 204)
			v.Delete(licenses+"/"+lower.Key).Is(t, 204)
			v.Post(licenses+"/"+lower.Key+"/suspend", "").Fails(t, 404, "not_found")
			assert.Equal(t, "not_found", lower.Verdict(t))
			assert.Equal(t, "valid", upper.Verdict(t))
		},
		"a new key is refused if a stored key would be corrected to it": func(t *testing.T, v vendor) {
			const stored = "018acdefgh234567zyxwooiib"
			v.sell(t, `"key": "`+stored+`"`)
			assert.Equal(t, 1, v.cluster.Count(t, `licenses WHERE key = $1 AND corrected_key(key) = $2`, stored, license.CorrectedKey(stored)))
			for _, twin := range []string{"OIBAC-DEFGH-23456-7ZYXW-OOIIB", strings.ToUpper(stored)} {
				v.Post(licenses, `{"name": "Twin", "key": "`+twin+`"}`).Fails(t, 409, "key_taken")
			}
		},
		"a UUID is one seat in any spelling": func(t *testing.T, v vendor) {
			const id = "4C4C4544-004a-3510-8054-B7C04F4E4D32"
			l, software := v.sell(t, `"max_activations": 1`)
			v.cluster.Exec(t, `INSERT INTO activations (license_id, fingerprint, id, domain, label, created_at) VALUES ($1, $2, 'act_old', '', '', now())`, l.ID, license.SeatName(id))
			for _, typed := range []string{strings.ToLower(id), strings.ToUpper(id), "{" + id + "}"} {
				assert.Equal(t, "valid", software.As(typed).Verdict(t))
				assert.Contains(t, string(software.As(typed).Activate().Is(t, 200).Body), "act_old")
			}
			software.As(strings.ToLower(id)).Deactivate().Is(t, 204)
			software.As("Desk").Activate().Is(t, 200)
			assert.Equal(t, "not_activated", software.As("desk").Verdict(t))
		},
		"a key has 6 to 2,048 characters": func(t *testing.T, v vendor) {
			var long strings.Builder
			for long.Len() <= 2048 {
				long.WriteString(rand.Text()) // which an index cannot compress
			}
			for length, status := range map[int]int{5: 422, 6: 201, 753: 201, 2048: 201, 2049: 422} {
				key := long.String()[:length]
				v.Post(licenses, `{"name": "Imported", "key": "`+key+`"}`).Is(t, status)
				assert.Equal(t, status == 201, v.cluster.Software(v.Consumer, key).Verdict(t) == "valid")
			}
		},
		"an empty list is an empty map": func(t *testing.T, v vendor) {
			v.plan(t, "php", `"entitlements": [], "meters": [ ]`)
			l, _ := v.sell(t, `"metadata": [], "entitlements": [], "meters": [], "plan": "php"`)
			assert.Subset(t, fieldsOf(t, v.Get(l.Path())), map[string]string{"metadata": "{}", "entitlements": "{}", "meters": "{}"})
			for _, name := range []string{"metadata", "entitlements", "meters"} {
				assert.Contains(t, v.Patch(l.Path(), `{"`+name+`": ["pro"]}`).Fails(t, 422, "validation_failed").Errors, name)
			}
		},
		"a time needs its zone, in any usual form": func(t *testing.T, v vendor) {
			for _, typed := range []string{
				"2040-01-31T00:00:00+0000", "2040-01-31 01:00:00+01", "2040-01-30 18:30:00 -0530", "2040-01-31 00:00:00 UTC", "2040-01-31T00:00Z",
			} {
				l, _ := v.sell(t, `"expires_at": "`+typed+`"`)
				assert.Equal(t, time.Date(2040, 1, 31, 0, 0, 0, 0, time.UTC), *l.ExpiresAt, typed)
			}
			for _, typed := range []string{"2040-01-31", "2040-01-31T00:00:00", "2040-02-31T00:00:00Z"} {
				refused := v.Post(licenses, `{"name": "Vague", "expires_at": "`+typed+`"}`).Fails(t, 422, "validation_failed")
				assert.Contains(t, refused.Errors["expires_at"][0], "time and zone")
			}
		},
	})
}

func TestAVendorsTokenMovesValidationsToItsOwnLimit(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, "PUBLIC_RATE=4")
	shop, rival := c.Local(), c.Local()
	_, writer := c.AddToken(t, shop, `{"abilities": ["licenses:write"]}`)
	software := c.Software(shop, shop.Create(t, `{"name": "Shop", "max_activations": 1}`).Key)
	as := func(client apptest.Client) apptest.Answer {
		software.Client = client
		return software.Post("/api/validate")
	}
	for _, ignored := range []apptest.Client{rival.Client, writer, c.Client("kw_made-up"), c.Client("").With("Authorization", "Basic eDp5")} {
		assert.Equal(t, "10", as(ignored).Is(t, 200).Header.Get("X-RateLimit-Limit"))
	}
	apptest.Eventually(t, "the license is stopped", func() bool { return as(rival.Client).Status == 429 })
	for range 10 {
		as(shop.Client).Is(t, 200)
	}
	c.Admin.Patch(shop.Path(), `{"rate_limit_per_minute": 1}`).Is(t, 200)
	apptest.Eventually(t, "the consumer is stopped", func() bool {
		answer := as(shop.Client)
		return answer.Status == 429 && answer.Header.Get("X-RateLimit-Limit") == "1"
	})
}
