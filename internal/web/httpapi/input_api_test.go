package httpapi_test

import (
	"encoding/binary"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/testkit/apptest"
)

func TestBodiesAreReadAsToolsSendThem(t *testing.T) {
	t.Parallel()
	shop := apptest.Start(t).Local()
	const body = `{"name": "Café 🔑"}`

	for name, encoded := range map[string]string{
		"UTF-8 with a mark": "\ufeff" + body,
		"UTF-16LE":          inUTF16(binary.LittleEndian, "\ufeff"+body+"\r\n"),
		"UTF-16BE":          inUTF16(binary.BigEndian, "\ufeff"+body),
		"exactly 64 KiB":    body + strings.Repeat(" ", 64<<10-len(body)),
	} {
		answer := shop.With("Content-Type", "application/x-www-form-urlencoded").Post(licenses, encoded)
		assert.Equal(t, "Café 🔑", apptest.Data[apptest.License](t, answer).Name, name)
	}
}

func inUTF16(order binary.AppendByteOrder, s string) string {
	var encoded []byte
	for _, unit := range utf16.Encode([]rune(s)) {
		encoded = order.AppendUint16(encoded, unit)
	}
	return string(encoded)
}

func TestAWholeNumberMayBeSpelledAsAFloat(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Local()

	for _, spelled := range []string{"2000", "2000.0", "2e3"} {
		made := shop.Post(licenses, `{"name": "A", "max_activations": `+spelled+`}`).Is(t, 201)
		assert.Contains(t, string(made.Body), `"max_activations":2000,`, spelled)
		changed := c.Admin.Patch(shop.Path(), `{"rate_limit_per_minute": `+spelled+`}`).Is(t, 200)
		assert.Contains(t, string(changed.Body), `"rate_limit_per_minute":2000,`, spelled)
	}
	for typed, why := range map[string]string{"2.5": "whole number", `"2"`: "without quotes", "1e99": "2147483647"} {
		refused := shop.Post(licenses, `{"name": "A", "max_activations": `+typed+`}`).Fails(t, 422, "validation_failed")
		require.Len(t, refused.Errors["max_activations"], 1, typed)
		assert.Contains(t, refused.Errors["max_activations"][0], why, typed)
	}
}

func TestBadBodiesAreRefusedAndChangeNothing(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	local, outside := c.Local(), c.Statamic()

	// Each kind of body, with the field that its refusal must name.
	anyBody := map[string]string{
		`{"title": "A"}`:       "title",
		`{"name": 7}`:          "name",
		`{"name": ["A"]}`:      "name",
		`{"name": " "}`:        "name",
		`{"name": "A\u0000B"}`: "name",
		`{"name": "` + strings.Repeat("x", 256) + `"}`: "name",
	}
	license := map[string]string{
		`{"name": "A", "domain": "not a domain"}`:                "domain",
		`{"name": "A", "domain": "a\u0000.com"}`:                 "domain",
		`{"name": "A", "domains": "a.com"}`:                      "domains",
		`{"name": "A", "domains": [null]}`:                       "domains",
		`{"name": "A", "domain": "a.com", "domains": ["b.com"]}`: "domain",
	}
	consumer := map[string]string{
		`{"name": "A", "provider": "local"}`:                                 "provider",
		`{"name": "A", "provider": {"name": "other"}}`:                       "provider.name",
		`{"name": "A", "provider": {"name": "statamic"}}`:                    "provider.token",
		`{"name": "A", "provider": {"name": "statamic", "token": "\u0000"}}`: "provider.token",
		`{"name": "A", "abilities": ["everything"]}`:                         "abilities",
		`{"name": "A", "rate_limit_per_minute": 0}`:                          "rate_limit_per_minute",
		`{"name": "A", "rate_limit_per_minute": 1.5}`:                        "rate_limit_per_minute",
		`{"name": "A", "rate_limit_per_minute": 1e99}`:                       "rate_limit_per_minute",
		`{"name": "A", "active": "no"}`:                                      "active",
	}
	token := map[string]string{
		`{"expires_at": "tomorrow"}`:             "expires_at",
		`{"expires_at": "2001-01-01T00:00:00Z"}`: "expires_at",
	}
	routes := []struct {
		caller       apptest.Consumer
		method, path string
		invalid      map[string]string
	}{
		{local, "POST", licenses, license},
		{local, "PATCH", local.Issue(t, "shop.example.com").Path(), license},
		{outside, "POST", licenses, license},
		{outside, "PATCH", outside.Issue(t, "shop.example.com").Path(), license},
		{c.Admin, "POST", consumers, consumer},
		{c.Admin, "PATCH", local.Path(), consumer},
		{c.Admin, "POST", local.Path() + "/tokens", token},
	}
	stored, calls := contents(t, c), c.Sim.Calls("")

	for _, r := range routes {
		t.Run(r.method, func(t *testing.T) {
			for _, body := range []string{
				`{"name": "A"`, `{"name": "A",}`, `{"name": "A"} {}`, `name=A`, `[]`, `"A"`,
				"{\"name\": \"Caf\xe9\"}", "{\"name\": \"A\x00\"}", "\xff\xfe{\x00}", strings.Repeat("[", 20_000),
			} {
				r.caller.Do(r.method, r.path, body).Fails(t, 400, "malformed_request")
			}
			r.caller.Do(r.method, r.path, `{"name": "A"}`+strings.Repeat(" ", 64<<10)).Fails(t, 413, "request_too_large")
			for _, invalid := range []map[string]string{anyBody, r.invalid} {
				for body, field := range invalid {
					assert.Contains(t, r.caller.Do(r.method, r.path, body).Fails(t, 422, "validation_failed").Errors, field, body)
				}
			}
		})
	}
	assert.Equal(t, stored, contents(t, c))
	assert.Equal(t, calls, c.Sim.Calls(""))
}

func TestNullIsNoValue(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Local()
	made := shop.Issue(t, "shop.example.com")

	for _, body := range []string{`{"name": null}`, `null`} {
		assert.Contains(t, shop.Post(licenses, body).Fails(t, 422, "validation_failed").Errors, "name")
		assert.Contains(t, c.Admin.Post(consumers, body).Fails(t, 422, "validation_failed").Errors, "name")
		shop.Patch(made.Path(), body).Fails(t, 422, "validation_failed")
	}
	assert.Equal(t, made, apptest.Data[apptest.License](t, shop.Patch(made.Path(), `{"domain": "shop.example.com", "domains": null}`)))
	shop.Patch(made.Path(), `{"domains": null}`).Fails(t, 422, "validation_failed")
	assert.Empty(t, apptest.Data[apptest.License](t, shop.Patch(made.Path(), `{"domains": []}`)).Domains)

	kept := apptest.Data[apptest.Consumer](t, c.Admin.Patch(shop.Path(), `{"active": null, "abilities": null}`))
	assert.True(t, kept.Active)
	assert.Equal(t, shop.Abilities, kept.Abilities)
}

// contents returns all that a write could change, as text.
func contents(t *testing.T, c *apptest.Cluster) (text string) {
	t.Helper()
	require.NoError(t, c.DB.QueryRow(t.Context(), `SELECT concat(
		ARRAY(SELECT c FROM consumers c ORDER BY id),
		ARRAY(SELECT l FROM licenses l ORDER BY id),
		ARRAY(SELECT id FROM tokens ORDER BY id))`).Scan(&text))
	return text
}

func TestBadQueriesNameTheParameter(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	refuses := func(caller apptest.Consumer, path string, queries ...string) {
		t.Helper()
		for _, query := range queries {
			name, _, _ := strings.Cut(query, "=")
			assert.Contains(t, caller.Get(path+"?"+query).Fails(t, 422, "validation_failed").Errors, name, query)
		}
	}

	for _, shop := range []apptest.Consumer{c.Local(), c.Statamic()} {
		refuses(shop, licenses, "cursor=nonsense", "per_page=ten", "per_page=1.5", "domain=a+b", "production_domain=a+b")
	}
	refuses(c.Admin, consumers, "page=first", "per_page=ten")
	refuses(c.Admin, requestLog, "cursor=nonsense", "status=ok")
	assert.Zero(t, c.Sim.Calls(""))
}

// Postgres refuses NUL and invalid UTF-8 in text, so neither may get that far.
func TestOddURLsAreNeverAServerError(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	local, outside := c.Local(), c.Statamic()
	handled := func(caller apptest.Consumer, method, path string) {
		t.Helper()
		answer := caller.Do(method, path, `{"name": "A"}`)
		require.NoError(t, answer.Err)
		assert.Less(t, answer.Status, 500, "%s %.80s: %s", method, path, answer.Body)
	}

	for _, odd := range []string{"%00", "lic_%00", "a%FFb", "a%2Fb", "%20", "-1", "70000", "9223372036854775807", strings.Repeat("9", 5000)} {
		for _, method := range []string{"GET", "PATCH", "DELETE"} {
			handled(local, method, licenses+"/"+odd)
			handled(outside, method, licenses+"/"+odd)
			handled(c.Admin, method, consumers+"/"+odd)
		}
		handled(c.Admin, "GET", consumers+"/"+odd+"/tokens")
		handled(c.Admin, "POST", consumers+"/"+odd+"/tokens")
		handled(c.Admin, "DELETE", local.Path()+"/tokens/"+odd)
		for _, name := range []string{"cursor", "per_page", "domain", "production_domain"} {
			handled(local, "GET", licenses+"?"+name+"="+odd)
		}
		for _, name := range []string{"cursor", "consumer_id", "status", "request_id"} {
			handled(c.Admin, "GET", requestLog+"?"+name+"="+odd)
		}
		handled(c.Admin, "GET", consumers+"?page="+odd)
	}

	last := c.Admin.Get("/api/me")
	c.Replica.Stop()
	assert.Equal(t, 1, c.Count(t, "requests WHERE id = $1", last.RequestID()), "the request log still works")
}
