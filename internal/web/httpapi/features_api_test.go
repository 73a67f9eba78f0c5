package httpapi_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"keyward/internal/provider/keygensim"
	"keyward/internal/testkit/apptest"
)

func TestKeygenRefusesWhatItLacks(t *testing.T) {
	t.Parallel()
	const unsupported = "unsupported_by_provider"
	c := apptest.Start(t)
	shop := c.Keygen()
	l := shop.Issue(t, "Ada")

	for name, value := range map[string]string{
		"domain": `"example.com"`, "domains": "[]", "grace": `"P1D"`, "updates_until": "null", "entitlements": "{}", "meters": "{}",
		"unlimited_activations": "true", "key": `"imported-key"`, "created_at": `"2019-01-01T00:00:00Z"`, "suspended": "true", "restart_dates": "true",
	} {
		create := fmt.Sprintf(`{"name": "New", "plan": %q, %q: %s}`, shop.Policy.ID, name, value)
		for _, answer := range []apptest.Answer{
			shop.Post("/api/licenses", create), shop.Async().Post("/api/licenses", create), shop.Patch(l.Path(), fmt.Sprintf(`{%q: %s}`, name, value)),
		} {
			assert.Contains(t, answer.Fails(t, 422, unsupported).Errors, name)
		}
	}
	assert.Contains(t, shop.Patch(l.Path(), shop.Order("Ada")).Fails(t, 422, unsupported).Errors, "plan")
	assert.Contains(t, shop.Post("/api/licenses", `{"name": "New"}`).Fails(t, 422, "validation_failed").Errors, "plan")
	for _, name := range []string{"domain", "production_domain"} {
		assert.Contains(t, shop.Get("/api/licenses?"+name+"=example.com").Fails(t, 422, unsupported).Errors, name)
	}

	const usage = `{"meter": "calls", "amount": 1}`
	plan := "/api/plans/" + shop.Policy.ID
	for route, body := range map[string]string{
		"POST " + l.Path() + "/rotate":                  "",
		"POST " + l.Path() + "/send-key":                "",
		"POST " + l.Path() + "/usage":                   usage,
		"POST " + l.Path() + "/top-up":                  usage,
		"POST " + l.Path() + "/activations":             `{"fingerprint": "a"}`,
		"DELETE " + l.Path() + "/activations/act_1":     "",
		"GET " + l.Path() + "/outstanding-certificates": "",
		"GET " + l.Path() + "/payments":                 "",
		"POST /api/payments":                            `{"id": "1", "reference": "1", "plan": "pro"}`,
		"PUT /api/stripe":                               "{}",
		"POST /api/imports":                             `{"licenses": [{"name": "New", "key": "imported-key"}]}`,
		"POST /api/plans":                               `{"code": "pro", "name": "Pro"}`,
		"PATCH " + plan:                                 `{"name": "Pro"}`,
		"DELETE " + plan:                                "",
	} {
		method, path, _ := strings.Cut(route, " ")
		shop.Do(method, path, body).Fails(t, 422, unsupported)
	}
	assert.Len(t, shop.Sim.Licenses(), 1)
}

func TestAnAnswerHasOnlyWhatKeygenHas(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Keygen()
	created := shop.Post("/api/licenses", shop.Order("Ada")).Is(t, http.StatusCreated)
	l := apptest.Data[apptest.License](t, created)
	shop.Sim.AddMachines(keygensim.Machine{License: shop.Sim.Licenses()[0].ID, Fingerprint: "laptop"})

	for _, answer := range []apptest.Answer{
		created, shop.Get(l.Path()), shop.Get("/api/licenses"), shop.Post(l.Path()+"/suspend", ""), shop.Get("/api/operations"),
	} {
		assert.Contains(t, string(answer.Body), fmt.Sprintf(`"max_activations":null,"plan":%q,"effective":{"max_activations":3}}`, shop.Policy.ID))
	}
	for _, path := range []string{"/api/plans", "/api/plans/" + shop.Policy.ID} {
		assert.Contains(t, string(shop.Get(path).Body), `"name":"Yearly","duration":"P365D","starts":"issue","max_activations":3,"created_at"`)
	}
	assert.Contains(t, string(shop.Get(l.Path()+"/activations").Body), `"fingerprint":"laptop"`)
	queued := shop.Async().Post("/api/licenses", shop.Order("Grace")).Is(t, http.StatusAccepted)
	assert.Contains(t, string(queued.Body), `"name":"Grace","domain":null`)
}

func TestOnlyKeygenTakesAnAccount(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	for _, provider := range []string{
		`{"name": "keygen", "token": "t"}`, `{"name": "keygen", "token": "t", "account": "../other"}`,
		`{"name": "statamic", "token": "t", "account": "acme"}`, `{"name": "local", "account": "acme"}`,
	} {
		refused := c.Admin.Post("/api/consumers", `{"name": "Shop", "provider": `+provider+`}`).Fails(t, 422, "validation_failed")
		assert.Contains(t, refused.Errors, "provider.account", provider)
	}
	shop := c.Keygen()
	replaced := c.Admin.Patch(shop.Path(), `{"provider": {"token": "another"}}`).Is(t, http.StatusOK)
	assert.Contains(t, string(replaced.Body), fmt.Sprintf(`"provider":{"name":"keygen","account":%q}`, shop.Sim.Slug))
}
