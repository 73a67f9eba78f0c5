package httpapi_test

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/api/apitest"
	"keyward/internal/testkit/apptest"
)

// The exceptions that the API reference lists. None of them can widen a license.
var (
	mayBeEmpty = []string{"cursor", "page", "per_page", "name", "label", "reason", "reference", "email", "token"}
	mayHaveNUL = []string{"key", "consumer"}
)

var pathParameter = regexp.MustCompile(`\{\w+\}`)

// This test walks api/openapi.yaml, so a new route or field is covered without an edit here.
func TestNoRouteIgnoresAnEmptyStringANULOrAnUnknownMember(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, "PUBLIC_RATE=100000")
	tried := 0
	for _, route := range apitest.Routes() {
		method, pattern, _ := strings.Cut(route, " ")
		if method == http.MethodOptions || !strings.HasPrefix(pattern, "/api/") {
			continue
		}
		path := pathParameter.ReplaceAllString(pattern, "some-id")
		refuses := func(query, body, culprit string) {
			t.Helper()
			tried++
			answer := c.Admin.Do(method, path+query, body)
			assert.Contains(t, refusal(t, answer), culprit, "%s%s %s: %d %s", route, query, body, answer.Status, answer.Body)
		}
		inputs := apitest.InputsOf(route)

		refuses("?surprise=1", "", "surprise")
		for _, name := range inputs.Query {
			refuses("?"+name+"=%00", "", name)
			if !slices.Contains(mayBeEmpty, name) {
				refuses("?"+name+"=", "", name)
			}
		}
		if !inputs.HasBody {
			refuses("", `{"surprise": 1}`, "surprise")
		}
		for _, at := range inputs.Objects {
			refuses("", at.Body(`{"surprise": 1}`), "surprise")
		}
		for _, at := range inputs.Strings {
			name := lastName(at)
			if !slices.Contains(mayHaveNUL, name) {
				refuses("", at.Body(`"a\u0000b"`), name)
			}
			if !slices.Contains(mayBeEmpty, name) {
				refuses("", at.Body(`""`), name)
				refuses("", at.Body(`" "`), name)
			}
		}
		if withNUL := pathParameter.ReplaceAllString(pattern, "%00"); withNUL != pattern {
			assert.Less(t, c.Admin.Do(method, withNUL, "").Status, 500, route)
		}
	}
	assert.Greater(t, tried, 400)
}

func lastName(at apitest.Place) string {
	names := slices.DeleteFunc(slices.Clone(at), func(step string) bool { return step == "[]" })
	return names[len(names)-1]
}

// refusal returns the names of the fields that an answer refuses. An import refuses each row by itself.
func refusal(t *testing.T, answer apptest.Answer) string {
	t.Helper()
	require.NoError(t, answer.Err)
	if answer.Status == http.StatusOK && strings.Contains(string(answer.Body), `"validation_failed"`) {
		return string(answer.Body)
	}
	var problem apptest.Problem
	if answer.Status != http.StatusUnprocessableEntity || json.Unmarshal(answer.Body, &problem) != nil {
		return ""
	}
	var names []string
	for name := range problem.Errors {
		names = append(names, name)
	}
	return strings.Join(names, " ")
}

func TestAnEmptyValueNeverWidensALicense(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Local()
	shop.Post("/api/plans", `{"code": "cheap", "name": "Cheap", "product": "viewer"}`).Is(t, 201)
	shop.Post(licenses, `{"name": "Shop", "plan": ""}`).Fails(t, 422, "validation_failed")
	sold := shop.Create(t, `{"name": "Shop", "plan": "cheap", "email": "", "metadata": {"note": "", "": [""]}}`)
	shop.Patch(sold.Path(), `{"entitlements": {"tier": ""}}`).Fails(t, 422, "validation_failed")

	question := `{"consumer": "` + shop.ID + `", "key": "` + sold.Key + `", "product": ""}`
	c.Client("").Post("/api/validate", question).Fails(t, 422, "validation_failed")
	shop.Post(sold.Path()+"/rotate", `{"key": "my-own-key"}`).Fails(t, 422, "validation_failed")
	shop.With("If-Match", "").Patch(sold.Path(), `{"name": "Changed"}`).Fails(t, 412, "precondition_failed")
	assert.Equal(t, []apptest.License{sold}, shop.Licenses(t))
}
