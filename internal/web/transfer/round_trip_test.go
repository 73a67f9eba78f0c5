package transfer_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"keyward/internal/license"
	"keyward/internal/testkit/apptest"
	"keyward/internal/web/transfer"
)

func exportOf(t *testing.T, vendor apptest.Consumer) string {
	t.Helper()
	return string(vendor.Get("/api/export").Is(t, http.StatusOK).Body)
}

// importExport sends a file as the command does. No row may fail.
func importExport(t *testing.T, vendor apptest.Consumer, export string) transfer.Totals {
	t.Helper()
	file, err := transfer.Open(t.Context(), strings.NewReader(export), transfer.Options{})
	require.NoError(t, err)
	totals, err := transfer.Import{
		Progress: func(int) {},
		Failed:   func(line int, cause string) { t.Errorf("line %d: %s", line, cause) },
		Send: func(_ context.Context, call transfer.Call) (license.Report, error) {
			body, err := json.Marshal(call)
			return apptest.Data[license.Report](t, vendor.Post("/api/imports", string(body))), err
		},
	}.Run(t.Context(), file)
	require.NoError(t, err)
	return totals
}

var exportedID = regexp.MustCompile(`"id":"(lic|pln|act)_\w+",`)

func withoutIDs(export string) []string {
	return strings.Split(exportedID.ReplaceAllString(export, ""), "\n")
}

// choices are the values that each field of a request may get, as JSON. They include the limits of each field.
type choices []struct {
	name   string
	values []string
}

// draw returns a JSON object with the given members, and with some of the fields.
func (c choices) draw(t *rapid.T, members ...string) string {
	for _, f := range c {
		if rapid.Bool().Draw(t, "has "+f.name) {
			members = append(members, fmt.Sprintf("%q: %s", f.name, f.values[rapid.IntRange(0, len(f.values)-1).Draw(t, f.name)]))
		}
	}
	return "{" + strings.Join(members, ", ") + "}"
}

var (
	anyText         = []string{`"Ada"`, `"=1+1; \"Ünï\" \\ <b>"`, `"` + strings.Repeat("😀", 255) + `"`}
	anyTime         = []string{`null`, `"2020-01-31T23:59:59.999999+05:30"`, `"2096-02-29T00:00:00Z"`, `"9999-12-31T23:59:59Z"`}
	anyPeriod       = []string{`null`, `"P1M"`, `"P100Y"`, `"p2w"`, `"PT1H"`}
	anySeatLimit    = []string{`null`, `1`, `30`, `2147483647`}
	anyBool         = []string{`true`, `false`}
	anyEntitlements = []string{`{}`, `{"pro": true, "off": false, "n": 12345678901234567890123, "exact": 1.10, "empty": ""}`, `{"large": "` + strings.Repeat("x", 55_000) + `"}`}
	anyMeters       = []string{`{}`, `{"calls": {"limit": 1000000000000000}}`, `{"calls": {"limit": 5, "resets": "billing_day"}, "0": {"limit": 0, "resets": "day"}}`}

	planChoices = choices{
		{"product", anyText}, {"duration", anyPeriod}, {"starts", []string{`"issue"`, `"first_activation"`}}, {"grace", anyPeriod},
		{"updates", anyPeriod}, {"entitlements", anyEntitlements}, {"max_activations", anySeatLimit}, {"seat_lease", anyPeriod},
		{"seat_by", []string{`"domain"`, `"fingerprint"`}}, {"free_hosts", []string{`[]`, `["localhost", "*.test"]`}}, {"meters", anyMeters},
		{"certificate_life", []string{`"P1D"`, `"P10Y"`}}, {"self_service", anyBool},
	}
	anyEmail       = []string{`"Ada <ada@example.com>"`, `"\"a..b.\"@example.com"`, `"\"x;=1+1; \\\"@\"@example.com"`, `"jörg@bücher.example"`}
	licenseChoices = choices{
		{"plan", []string{`"sold"`, `"trial"`, `null`}}, {"domains", []string{`[]`, `["Bücher.example", "www.shop.example.com"]`}},
		{"email", anyEmail}, {"reference", anyText}, {"expires_at", anyTime}, {"updates_until", anyTime}, {"grace", anyPeriod},
		{"max_activations", anySeatLimit}, {"unlimited_activations", anyBool}, {"entitlements", anyEntitlements}, {"meters", anyMeters},
		{"metadata", []string{`[]`, `{"z": [1.0, {"": "\u0000"}], "a": null}`, `{"large": "` + strings.Repeat("x", 16_000) + `"}`}},
	}
	createChoices = choices{{"created_at", anyTime}, {"suspended", anyBool}}
	seatChoices   = choices{{"domain", []string{`"www.shop.example.com"`, `"bücher.example"`, `"localhost"`}}, {"label", anyText}}
	anyMachine    = []string{"pc", "PC", "{3F2504E0-4F89-41D3-9A0C-0305E82C3301}"}
)

// useTheAPI sends random requests as a vendor and its customers. The API refuses some, which changes nothing.
func useTheAPI(t *rapid.T, vendor apptest.Consumer, anyone apptest.Client) {
	send := func(client apptest.Client, method, path, body string) apptest.Answer {
		answer := client.Do(method, path, body)
		require.NoError(t, answer.Err)
		require.Less(t, answer.Status, 500, "%s", answer.Body)
		return answer
	}
	var keys []string
	keepKey := func(answer apptest.Answer) {
		var body struct {
			Data struct {
				Key string `json:"key"`
			} `json:"data"`
		}
		if json.Unmarshal(answer.Body, &body) == nil && body.Data.Key != "" {
			keys = append(keys, body.Data.Key)
		}
	}
	send(vendor.Client, http.MethodPost, "/api/plans", planChoices.draw(t, `"code": "sold"`, `"name": "Sold"`))
	send(vendor.Client, http.MethodPost, "/api/plans", planChoices.draw(t, `"code": "trial"`, `"name": "Trial"`, `"trial": true`))
	keepKey(send(vendor.Client, http.MethodPost, "/api/licenses", `{"name": "First", "key": "first-key", "plan": "sold"}`))

	for range 40 {
		key := keys[rapid.IntRange(0, len(keys)-1).Draw(t, "license")]
		path := "/api/licenses/" + key
		machine := fmt.Sprintf(`"fingerprint": %q`, rapid.SampledFrom(anyMachine).Draw(t, "machine"))
		consumer := fmt.Sprintf(`"consumer": %q`, vendor.ID)
		asHolder := []string{consumer, machine, fmt.Sprintf(`"key": %q`, key)}
		actions := []string{"create", "change", "activate", "trial", "usage", "top-up", "deactivate", "renew", "suspend", "rotate", "delete", "change plan"}
		switch action := rapid.SampledFrom(actions).Draw(t, "action"); action {
		case "create":
			keepKey(send(vendor.Client, http.MethodPost, "/api/licenses", slices.Concat(createChoices, licenseChoices).draw(t, `"name": "Ünï"`)))
		case "change":
			send(vendor.Client, http.MethodPatch, path, licenseChoices.draw(t))
		case "activate":
			send(anyone, http.MethodPost, "/api/activate", seatChoices.draw(t, asHolder...))
		case "deactivate":
			send(anyone, http.MethodPost, "/api/deactivate", choices{}.draw(t, asHolder...))
		case "trial":
			keepKey(send(anyone, http.MethodPost, "/api/trials", choices{seatChoices[0], {"email", anyEmail}}.draw(t, consumer, machine, `"plan": "trial"`)))
		case "usage", "top-up":
			amount := rapid.SampledFrom([]int{1, license.MaxAmount}).Draw(t, "amount")
			send(vendor.Client, http.MethodPost, path+"/"+action, fmt.Sprintf(`{"meter": "calls", "amount": %d}`, amount))
		case "delete":
			send(vendor.Client, http.MethodDelete, path, "")
		case "change plan":
			send(vendor.Client, http.MethodPatch, "/api/plans/sold", planChoices[1:].draw(t))
		default:
			keepKey(send(vendor.Client, http.MethodPost, path+"/"+action, "{}"))
		}
	}
}

func TestWhateverExportsImports(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, "TRIAL_RATE=100000")
	// A case takes some fifty requests, so the test draws a few cases from fixed seeds.
	for seed := range 8 {
		source := c.Local()
		rapid.Custom(func(rt *rapid.T) bool {
			useTheAPI(rt, source, c.Client(""))
			return true
		}).Example(seed)
		export := exportOf(t, source)

		target := c.Local()
		first := importExport(t, target, export)
		require.Equal(t, withoutIDs(export), withoutIDs(exportOf(t, target)), "seed %d", seed)
		for _, vendor := range []apptest.Consumer{source, target} {
			unchanged := transfer.Totals{Plans: license.Tally{Existing: 2}, Licenses: license.Tally{Existing: first.Licenses.Created}}
			require.Equal(t, unchanged, importExport(t, vendor, export), "seed %d", seed)
		}
	}
}

func TestALargeLicenseAndAUsedTrialSurviveAMove(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	source := c.Local()
	large := source.Create(t, `{"name": "Large", "entitlements": {"a": "`+strings.Repeat("x", 60_000)+`"}, "meters": {"calls": {"limit": 1e15}}}`)
	source.Patch(large.Path(), `{"metadata": {"a": "`+strings.Repeat("x", 16_000)+`"}}`).Is(t, http.StatusOK)
	for _, action := range []string{"/top-up", "/usage", "/usage"} {
		source.Post(large.Path()+action, `{"meter": "calls", "amount": 1e15}`).Is(t, http.StatusOK)
	}
	source.Post("/api/plans", `{"code": "trial", "name": "Trial", "trial": true, "duration": "P14D"}`).Is(t, http.StatusCreated)
	startTrial := func(vendor apptest.Consumer) apptest.Answer {
		return c.Client("").Post("/api/trials", `{"consumer": "`+vendor.ID+`", "plan": "trial", "fingerprint": "pc"}`)
	}
	startTrial(source).Is(t, http.StatusCreated)
	source.Delete(source.Licenses(t)[0].Path()).Is(t, http.StatusNoContent)

	target := c.Local()
	importExport(t, target, exportOf(t, source))
	assert.Equal(t, withoutIDs(exportOf(t, source)), withoutIDs(exportOf(t, target)))
	startTrial(target).Fails(t, http.StatusConflict, "trial_used")
}

func TestAnExportOfVersion1ImportsWhole(t *testing.T) {
	t.Parallel()
	vendor := apptest.Start(t).Local()
	released, err := os.ReadFile("../../app/testdata/schema25/export.ndjson")
	require.NoError(t, err)
	deep := `{"a":` + strings.Repeat("[", 8000) + strings.Repeat("]", 8000) + `}`
	file := string(released) + `{"type":"license","id":"lic_1","key":"deep-key","email":"a..b.@example.com","metadata":` + deep + "}\n"

	totals := importExport(t, vendor, file)
	assert.Equal(t, license.Tally{Created: strings.Count(file, `{"type":"license","id"`)}, totals.Licenses)
	assert.Equal(t, license.Tally{Existing: totals.Licenses.Created}, importExport(t, vendor, file).Licenses)
	assert.Contains(t, exportOf(t, vendor), `"email":"\"a..b.\"@example.com","metadata":`+deep)
	assert.Equal(t, license.RowFailed, importRow(t, vendor, "", `{"key": "other-key", "metadata": `+deep+`}`).Outcome)
}
