package local_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"keyward/internal/testkit/apptest"
)

func TestVerdictsComeInOrderAndAtOnceOnAnyReplica(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Local()
	software := c.Software(shop, "the-key-to-come").On(c.AddReplica()).At("shop.example.com").As("desk").Needing("pro")
	assert.Equal(t, "not_found", software.Verdict(t))

	l := shop.Create(t, `{"name": "Shop", "key": "the-key-to-come", "suspended": true, "expires_at": "2001-01-01T00:00:00Z",
		"domain": "other.example.com", "max_activations": 1, "entitlements": {"pro": false}}`)
	for _, step := range []struct{ verdict, method, path, body string }{
		{"suspended", "POST", "/reinstate", ""},
		{"expired", "PATCH", "", `{"expires_at": null}`},
		{"domain_mismatch", "PATCH", "", `{"domain": "shop.example.com"}`},
		{"not_activated", "POST", "/activations", `{"fingerprint": "desk"}`},
		{"entitlement_missing", "PATCH", "", `{"entitlements": {"pro": 0}}`},
	} {
		assert.Equal(t, step.verdict, software.Verdict(t))
		assert.Equal(t, step.verdict, software.Certify().Fails(t, 422, "license_invalid").Verdict)
		assert.Less(t, shop.Do(step.method, l.Path()+step.path, step.body).Status, 300)
	}
	assert.Equal(t, "valid", software.Verdict(t))
	assert.Equal(t, "domain_mismatch", software.At("").Verdict(t))
	assert.Equal(t, "not_activated", software.As("").Verdict(t))
	assert.Equal(t, "entitlement_missing", software.Needing("pro", "more").Verdict(t))
}

func TestOnlyTheVendorsOwnKeyIsFound(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop, rival := c.Local(), c.Local()
	l := shop.Create(t, `{"name": "Shop", "key": "Mixed-Case-Key"}`)
	for _, pasted := range []string{l.Key, strings.ToLower(l.Key), " " + l.Key + "\r\n", "\t" + l.Key + "\u00a0"} {
		assert.Equal(t, "valid", c.Software(shop, pasted).At("any.example.org").Verdict(t), "%q", pasted)
	}
	for _, software := range []apptest.Software{
		c.Software(rival, l.Key), c.Software(shop, l.ID),
		c.Software(shop, l.Key+"\x00x"), c.Software(apptest.Consumer{ID: "con_\x00x"}, l.Key),
	} {
		software = software.As("desk")
		assert.Equal(t, "not_found", software.Verdict(t))
		for _, answer := range []apptest.Answer{software.Activate(), software.Deactivate(), software.Certify()} {
			assert.Equal(t, "not_found", answer.Fails(t, 422, "license_invalid").Verdict)
		}
	}
	assert.Len(t, c.Client("").Post("/api/validate", "{}").Fails(t, 422, "validation_failed").Errors, 2)
	for path, body := range map[string]string{"/suspend": "", "/reinstate": "", "/rotate": "", "/activations": `{"fingerprint": "desk"}`} {
		rival.Post(l.Path()+path, body).Fails(t, 404, "not_found")
	}
	rival.Get(l.Path()+"/activations").Fails(t, 404, "not_found")
}

func TestADomainCoversItsSubdomainsInAnySpelling(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Local()
	software := c.Software(shop, shop.Create(t, `{"name": "Shop", "domains": ["example.com", "bücher.example"]}`).Key)
	for want, domains := range map[string][]string{
		"valid":           {"example.com", "a.b.example.com", "www.example.com", "HTTPS://Example.COM:8443/cart", "example.com.", "xn--bcher-kva.example", "neu.BÜCHER.example"},
		"domain_mismatch": {"notexample.com", "example.com.example.org", "com", "example.org", "bucher.example"},
	} {
		for _, domain := range domains {
			assert.Equal(t, want, software.At(domain).Verdict(t), domain)
		}
	}
}

func TestAVerdictShowsNothingOfTheVendorsOwn(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Local()
	l := shop.Create(t, `{"name": "Private", "reference": "private", "email": "private@example.com", "metadata": {"private": true},
		"expires_at": "2999-01-01T00:00:00Z", "entitlements": {"projects": 5}}`)
	assert.JSONEq(t, fmt.Sprintf(`{"data": {"valid": true, "code": "valid", "license_id": %q, "status": "active",
		"expires_at": "2999-01-01T00:00:00Z", "entitlements": {"projects": 5}, "in_grace": false, "grace_until": null,
		"plan": null, "product": null, "updates_until": null, "seats": {"used": 0, "limit": null}, "meters": {}}}`, l.ID),
		string(c.Software(shop, l.Key).Post("/api/validate").Body))
}

func TestTokenlessRoutesAreLimitedByAddress(t *testing.T) {
	t.Parallel()
	for proxies, want := range map[string]int{"": 429, "127.0.0.0/8": 200} {
		t.Run(proxies, func(t *testing.T) {
			t.Parallel()
			c := apptest.Start(t, "PUBLIC_RATE=1", "TRUSTED_PROXIES="+proxies)
			shop, other := c.Local(), c.AddReplica()
			from := func(chain string) apptest.Client { return c.Client("").With("X-Forwarded-For", chain) }
			from("192.0.2.1").Get(jwks+"?consumer="+shop.ID).Is(t, 200)
			for _, path := range apptest.TokenlessPaths {
				limited := from("192.0.2.9, 192.0.2.1").On(other).Post(path, "{}")
				limited.Fails(t, 429, "rate_limited")
				assert.Equal(t, "*", limited.Header.Get("Access-Control-Allow-Origin"))
				from("192.0.2.1").Do("OPTIONS", path, "").Is(t, 204)
			}
			from("192.0.2.2").Get(jwks+"?consumer="+shop.ID).Is(t, want)
			shop.Get(licenses).Is(t, 200)
		})
	}
}

func TestBrowsersMayCallOnlyTheTokenlessRoutes(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	page := c.Client("").With("Origin", "https://shop.example.com")
	for _, path := range apptest.TokenlessPaths {
		allowed := page.Do("OPTIONS", path, "").Is(t, 204).Header
		assert.Equal(t, "POST", allowed.Get("Access-Control-Allow-Methods"))
		assert.Contains(t, allowed.Get("Access-Control-Allow-Headers"), "Content-Type")
		for body, status := range map[string]int{"{": 400, "{}": 422, strings.Repeat(" ", 65<<10): 413} {
			assert.Equal(t, "*", page.Post(path, body).Is(t, status).Header.Get("Access-Control-Allow-Origin"))
		}
	}
	assert.Empty(t, c.Admin.With("Origin", "https://shop.example.com").Get(licenses).Is(t, 200).Header.Get("Access-Control-Allow-Origin"))
}
