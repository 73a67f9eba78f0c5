package local_test

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/testkit/apptest"
)

// fieldsOf returns the data of an answer, with each field as it was written.
func fieldsOf(t *testing.T, a apptest.Answer) map[string]string {
	t.Helper()
	fields := map[string]string{}
	for name, value := range apptest.Data[map[string]json.RawMessage](t, a) {
		fields[name] = string(value)
	}
	return fields
}

func TestTermsAreKeptUntilANullClearsThem(t *testing.T) {
	t.Parallel()
	shop := apptest.Start(t).Local()
	set := map[string]string{
		"expires_at": `"2999-01-01T00:00:00Z"`, "max_activations": "3", "entitlements": `{"pro":true}`,
		"reference": `"order-1"`, "metadata": `{"plan":"yearly"}`,
	}
	blank := map[string]string{"expires_at": "null", "max_activations": "null", "entitlements": "{}", "reference": "null", "metadata": "{}"}
	l := shop.Create(t, `{"name": "Shop"}`)
	assert.Subset(t, fieldsOf(t, shop.Get(l.Path())), blank)

	for name, value := range set {
		shop.Patch(l.Path(), fmt.Sprintf(`{%q: %s}`, name, value)).Is(t, 200)
	}
	want := fieldsOf(t, shop.Patch(l.Path(), `{"name": "Renamed"}`))
	assert.Subset(t, want, set)
	for name, value := range blank {
		want[name] = value
		got := fieldsOf(t, shop.Patch(l.Path(), fmt.Sprintf(`{%q: null}`, name)))
		want["effective"] = got["effective"]
		assert.Equal(t, want, got, name)
	}
}

func TestALicenseExpiresWithoutAWrite(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Local()
	l := shop.Create(t, fmt.Sprintf(`{"name": "Trial", "expires_at": %q}`, time.Now().Add(time.Second).Format(time.RFC3339Nano)))
	apptest.Eventually(t, "it expires", func() bool { return c.Software(shop, l.Key).Verdict(t) == "expired" })

	assert.Equal(t, `"expired"`, fieldsOf(t, shop.Get(l.Path()))["status"])
	assert.Equal(t, `"suspended"`, fieldsOf(t, shop.Post(l.Path()+"/suspend", ""))["status"])
	assert.Equal(t, `"expired"`, fieldsOf(t, shop.Post(l.Path()+"/reinstate", ""))["status"])
	assert.Equal(t, `"active"`, fieldsOf(t, shop.Patch(l.Path(), `{"expires_at": "2999-01-01T00:00:00Z"}`))["status"])
}

func TestLicensesAreImportedAsTheyAre(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Local()
	const body = `{"name": "Old", "key": "Legacy-Key", "created_at": "2019-05-06T09:08:09+02:00", "suspended": true}`
	l := shop.Create(t, body)
	assert.Subset(t, fieldsOf(t, shop.Get(l.Path())),
		map[string]string{"key": `"Legacy-Key"`, "created_at": `"2019-05-06T07:08:09Z"`, "status": `"suspended"`})

	shop.Post(licenses, body).Fails(t, 409, "key_taken")
	shop.Post(licenses, `{"name": "Another case", "key": "legacy-key"}`).Fails(t, 409, "key_taken")
	c.Local().Create(t, body)
	refused := shop.Patch(l.Path(), body).Fails(t, 422, "validation_failed")
	assert.Len(t, refused.Errors, 3)
}

func TestAnyKeyNamesItsLicenseInAPath(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Local()
	for _, key := range []string{"abc/def+g==", "abc%2Fdef+g==", "100%-genuine", "what?a#key", "trailing/", "../../consumers", `back\"slash`, strings.Repeat("k", 255)} {
		l, path := shop.Create(t, fmt.Sprintf(`{"name": "Odd", "key": %q}`, key)), licenses+"/"+url.PathEscape(key)
		assert.Equal(t, l, apptest.Data[apptest.License](t, shop.Get(path)))
		assert.Equal(t, l, apptest.Data[apptest.License](t, shop.Post(path+"/suspend", "")))
		assert.Equal(t, "suspended", c.Software(shop, key).Verdict(t), key)
	}
}

func TestBadTermsNameTheirField(t *testing.T) {
	t.Parallel()
	shop := apptest.Start(t).Local()
	for name, values := range map[string][]string{
		"expires_at":      {`"soon"`, "5", `"9999-12-31T23:59:59-10:00"`},
		"created_at":      {`"yesterday"`, `"0000-01-01T00:00:00+10:00"`},
		"max_activations": {"0", "-1", "1.5", "2147483648"},
		"entitlements":    {"[1]", `{"a": null}`, `{"a": {}}`, `{"": true}`, `{"a": 1, " a": 2}`},
		"reference":       {`"a\u0000b"`, `"` + strings.Repeat("r", 256) + `"`},
		"metadata":        {"[1]", `"text"`, `{"a":"` + strings.Repeat("m", 16<<10-7) + `"}`},
		"key":             {`""`, `"five5"`, `"lic_12345678"`, `"ключ-ключ"`, `"` + strings.Repeat("k", 2049) + `"`},
	} {
		for _, value := range values {
			refused := shop.Post(licenses, fmt.Sprintf(`{"name": "Bad", %q: %s}`, name, value)).Fails(t, 422, "validation_failed")
			assert.Contains(t, refused.Errors, name, "%.50s", value)
		}
	}
	assert.Empty(t, shop.Licenses(t))
}

func TestMetadataAndEntitlementsComeBackAsSent(t *testing.T) {
	t.Parallel()
	shop := apptest.Start(t).Local()
	const entitlements = `{"big":12345678901234567890123,"tab":"a\tb","price":1.10,"机能":"多"}`
	for i, metadata := range []string{
		`{"z":[9007199254740993,null,{"\u0000":1e-7}],"a":"\u0000"}`, `{"a":"` + strings.Repeat("m", 16<<10-8) + `"}`,
	} {
		client := shop.Keyed(fmt.Sprint("order-", i))
		body := fmt.Sprintf(`{"name": "Exact", "entitlements": %s, "metadata": %s}`, entitlements, metadata)
		l := client.Create(t, body)
		for _, answer := range []apptest.Answer{shop.Get(l.Path()), client.Post(licenses, body)} {
			got := fieldsOf(t, answer)
			assert.Equal(t, metadata, got["metadata"])
			for entry := range strings.SplitSeq(strings.Trim(entitlements, "{}"), ",") {
				assert.Contains(t, got["entitlements"], entry)
			}
		}
	}
}

func TestLicensesAreFilteredAndSearched(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Local()
	shop.Create(t, `{"name": "100% Straße", "reference": "order-1"}`)
	shop.Create(t, `{"name": "Магазин", "reference": "order-1", "expires_at": "2001-01-01T00:00:00Z"}`)
	shop.Create(t, `{"name": "東京_店", "reference": "order-10", "expires_at": "2001-01-01T00:00:00Z", "suspended": true}`)
	shop.Patch(shop.Create(t, `{"name": "Before", "expires_at": "2999-01-01T00:00:00Z"}`).Path(), `{"name": "Café"}`).Is(t, 200)
	c.Local().Create(t, `{"name": "Another's Café", "reference": "order-1"}`)

	for query, want := range map[string][]string{
		"status=active": {"Café", "100% Straße"}, "status=expired": {"Магазин"}, "status=suspended": {"東京_店"},
		"reference=order-1": {"Магазин", "100% Straße"}, "reference=order": nil, "reference=order-1&status=expired&q=маг": {"Магазин"},
		"q=STRASSE": {"100% Straße"}, "q=ГАЗ": {"Магазин"}, "q=東京": {"東京_店"}, "q=CAFE\u0301": {"Café"}, "q=before": nil,
		"q=%25": {"100% Straße"}, "q=_": {"東京_店"}, "q=%5C": nil,
	} {
		params, err := url.ParseQuery(query)
		require.NoError(t, err)
		var names []string
		for _, l := range apptest.Data[[]apptest.License](t, shop.Get(licenses+"?"+params.Encode())) {
			names = append(names, l.Name)
		}
		assert.Equal(t, want, names, query)
	}
	assert.Contains(t, shop.Get(licenses+"?status=gone").Fails(t, 422, "validation_failed").Errors, "status")
}

func TestEveryBuiltInWriteReplays(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop, other := c.Local(), c.AddReplica()
	l := shop.Create(t, `{"name": "Shop"}`)
	seat := apptest.Data[apptest.Activation](t, c.Software(shop, l.Key).As("old").Activate())
	writes := []struct {
		method, path, body string
		status             int
	}{
		{"POST", licenses, `{"name": "Imported", "key": "imported-key", "entitlements": {"a": 1, "b": 2, "c": 3, "d": 4}}`, 201},
		{"PATCH", l.Path(), `{"expires_at": null, "max_activations": 2, "metadata": {"a": 1}}`, 200},
		{"POST", l.Path() + "/suspend", "", 200},
		{"POST", l.Path() + "/reinstate", "", 200},
		{"POST", l.Path() + "/rotate", "", 200},
		{"POST", l.Path() + "/activations", `{"fingerprint": "new"}`, 201},
		{"DELETE", l.Path() + "/activations/" + seat.ID, "", 204},
	}
	var first []apptest.Answer
	for i, w := range writes {
		first = append(first, shop.Keyed(fmt.Sprint(i)).Do(w.method, w.path, w.body).Is(t, w.status))
	}
	shop.Keyed("1").Patch(l.Path(), `{"max_activations": 2, "metadata": {"a": 1}}`).Fails(t, 422, "idempotency_key_reused")
	shop.Keyed("2").Post(l.Path()+"/reinstate", "").Fails(t, 422, "idempotency_key_reused")

	shop.Delete(l.Path()).Is(t, 204) // so that a write that ran again would fail
	for i, w := range writes {
		apptest.AssertReplays(t, first[i], shop.On(other).Keyed(fmt.Sprint(i)).Do(w.method, w.path, w.body))
	}
}

func TestStatamicRefusesWhatOnlyTheBuiltInProviderOffers(t *testing.T) {
	t.Parallel()
	const unsupported = "unsupported_by_provider"
	c := apptest.Start(t)
	shop := c.Statamic()
	l := shop.Issue(t, "shop.example.com")
	calls := c.Sim.Calls("")

	for name, value := range map[string]string{
		"expires_at": `"2999-01-01T00:00:00Z"`, "max_activations": "1", "entitlements": "{}", "plan": `"pro"`,
		"meters": "{}", "key": `"imported-key"`, "created_at": `"2019-01-01T00:00:00Z"`, "suspended": "false",
	} {
		body := fmt.Sprintf(`{"name": "New", "domain": "new.example.com", %q: %s}`, name, value)
		for _, answer := range []apptest.Answer{shop.Post(licenses, body), shop.Async().Post(licenses, body), shop.Patch(l.Path(), body)} {
			assert.Contains(t, answer.Fails(t, 422, unsupported).Errors, name)
		}
	}
	for _, name := range []string{"status", "plan"} {
		assert.Contains(t, shop.Get(licenses+"?"+name+"=active").Fails(t, 422, unsupported).Errors, name)
	}
	for _, route := range []string{"POST /suspend", "POST /reinstate", "POST /rotate", "GET /activations", "POST /activations", "DELETE /activations/act_1"} {
		method, path, _ := strings.Cut(route, " ")
		body := ""
		if route == "POST /activations" {
			body = `{"fingerprint": "a"}`
		}
		shop.Do(method, l.Path()+path, body).Fails(t, 422, unsupported)
	}
	assert.Equal(t, "not_found", c.Software(shop, l.Key).At("shop.example.com").Verdict(t))
	assert.Equal(t, calls, c.Sim.Calls(""))
	assert.NotContains(t, fieldsOf(t, shop.Get(l.Path())), "status")
}
