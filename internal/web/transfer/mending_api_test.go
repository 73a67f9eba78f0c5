package transfer_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/license"
	"keyward/internal/testkit/apptest"
	"keyward/internal/web/transfer"
	"keyward/internal/web/wire"
)

// importRow imports one license, and returns the report on it.
func importRow(t *testing.T, vendor apptest.Consumer, query, row string) license.Row {
	t.Helper()
	return apptest.Data[license.Report](t, vendor.Post("/api/imports"+query, `{"licenses": [`+row+`]}`)).Licenses[0]
}

func storedLicense(t *testing.T, vendor apptest.Consumer, ref string) wire.License {
	t.Helper()
	return apptest.Data[wire.License](t, vendor.Get("/api/licenses/"+ref))
}

func TestAnOldFileRevivesNoKey(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	vendor := c.Local()
	const leaked = "AAAAA-BBBBB-OOOOO-DDDDD-EEEEE"
	id := importRow(t, vendor, "", `{"key": "`+leaked+`"}`).ID
	importRow(t, vendor, "", `{"key": "refunded"}`)
	vendor.Post("/api/licenses/"+id+"/rotate", "").Is(t, http.StatusOK)
	vendor.Delete("/api/licenses/refunded").Is(t, http.StatusNoContent)
	moved := c.Local()
	importExport(t, moved, exportOf(t, vendor))

	for _, v := range []apptest.Consumer{vendor, moved} {
		holder := v.Licenses(t)[0].ID
		for _, spelling := range []string{leaked, "aaaaabbbbb00000dddddeeeee"} {
			assert.Equal(t, license.Row{Outcome: license.RowSkipped, ID: holder, Reason: license.KeyRotated}, importRow(t, v, "?update=true", `{"key": "`+spelling+`"}`))
			found := apptest.Data[[]wire.License](t, v.Get("/api/licenses?q="+spelling))
			require.Len(t, found, 1)
			assert.Equal(t, holder, found[0].ID)
		}
		assert.Equal(t, license.Row{Outcome: license.RowSkipped, Reason: license.KeyDeleted}, importRow(t, v, "", `{"key": "refunded"}`))
		assert.Equal(t, "not_found", c.Software(v, "refunded").Verdict(t))
		assert.Equal(t, license.RowCreated, importRow(t, v, "?revive=true", `{"key": "refunded"}`).Outcome)
		assert.Equal(t, license.RowExisting, importRow(t, v, "", `{"key": "refunded"}`).Outcome)
	}
	assert.Equal(t, license.RowCreated, importRow(t, c.Local(), "", `{"key": "`+leaked+`"}`).Outcome, "another consumer remembers nothing")
}

func TestALaterExportAlsoTakesAway(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	old, moved := c.Local(), c.Local()
	old.Post("/api/plans", `{"code": "pro", "name": "Pro", "max_activations": 2}`).Is(t, http.StatusCreated)
	importRow(t, old, "", `{"key": "limited", "plan": "pro", "suspended": true, "max_activations": 50,
		"entitlements": {"sso": true}, "meters": {"calls": {"limit": 5, "resets": "day"}}}`)
	importRow(t, old, "", `{"key": "unlimited", "plan": "pro", "unlimited_activations": true}`)
	importExport(t, moved, exportOf(t, old))
	old.Post("/api/licenses/limited/reinstate", "").Is(t, http.StatusOK)

	for key, fields := range map[string][]string{
		"limited":   {"entitlements", "max_activations", "meters", "suspended"},
		"unlimited": {"unlimited_activations"},
	} {
		old.Patch("/api/licenses/"+key, `{"max_activations": null, "entitlements": null, "meters": null}`).Is(t, http.StatusOK)
		moved.Patch("/api/licenses/"+key, `{"reference": "added since"}`).Is(t, http.StatusOK)
		var row string
		for line := range strings.Lines(string(old.Get("/api/export").Body)) {
			if strings.Contains(line, `"key":"`+key+`"`) {
				row = line
			}
		}
		assert.Equal(t, license.RowExisting, importRow(t, moved, "", `{"key": "`+key+`"}`).Outcome, "only an export's row is whole")
		assert.Equal(t, fields, importRow(t, moved, "?update=true", row).Fields)
		assert.Equal(t, license.RowExisting, importRow(t, moved, "", row).Outcome)
		assert.Equal(t, storedLicense(t, old, key).Terms, storedLicense(t, moved, key).Terms)
	}
}

func TestTheOrderOfMetadataIsNoDifference(t *testing.T) {
	t.Parallel()
	vendor := apptest.Start(t).Local()
	importRow(t, vendor, "", `{"key": "ordered", "metadata": {"tier": "gold", "order": 7}}`)
	assert.Equal(t, license.RowExisting, importRow(t, vendor, "", `{"key": "ordered", "metadata": {"order": 7, "tier": "gold"}}`).Outcome)
	assert.Equal(t, []string{"metadata"}, importRow(t, vendor, "", `{"key": "ordered", "metadata": {"order": 8, "tier": "gold"}}`).Fields)
}

func TestAnUpdateMendsAMissingPlanAndAWrongZone(t *testing.T) {
	t.Parallel()
	vendor := apptest.Start(t).Local()
	vendor.Post("/api/plans", `{"code": "pro", "name": "Pro", "duration": "P1Y", "max_activations": 2}`).Is(t, http.StatusCreated)
	id := importRow(t, vendor, "", `{"key": "mistaken", "name": "Ada", "created_at": "2020-03-01T00:00:00Z"}`).ID
	trail := vendor.Follow(t, "/api/events")
	const right = `{"key": "mistaken", "plan": "pro", "created_at": "2020-03-01T05:00:00Z", "suspended": true}`
	fields := []string{"created_at", "expires_at", "plan", "suspended"}
	expiry := time.Date(2021, 3, 1, 5, 0, 0, 0, time.UTC)

	preview := &license.RowPreview{Name: "Ada", KeyEnd: "aken", Status: license.Suspended, Plan: "pro", ExpiresAt: &expiry, MaxActivations: new(2)}
	assert.Equal(t, license.Row{Outcome: license.RowUpdated, ID: id, Fields: fields, Preview: preview}, importRow(t, vendor, "?update=true&dry_run=true", right))
	assert.Equal(t, license.Row{Outcome: license.RowDiffers, ID: id, Fields: fields}, importRow(t, vendor, "", right))
	assert.Nil(t, storedLicense(t, vendor, id).Plan)
	trail.News(t)

	assert.Equal(t, license.Row{Outcome: license.RowUpdated, ID: id, Fields: fields}, importRow(t, vendor, "?update=true", right))
	assert.Equal(t, []string{"license.updated", "license.suspended", "license.imported"}, apptest.EventTypes(trail.News(t)))
	assert.Contains(t, string(vendor.Get("/api/events").Body), `"before":{"created_at":"2020-03-01T00:00:00Z","expires_at":null,"plan":null}`)
	assert.Equal(t, &expiry, storedLicense(t, vendor, id).ExpiresAt)
	assert.Equal(t, license.RowExisting, importRow(t, vendor, "?update=true", right).Outcome)

	importRow(t, vendor, "?update=true", `{"key": "mistaken", "created_at": "2020-01-03T05:00:00Z"}`)
	assert.Equal(t, new(time.Date(2021, 1, 3, 5, 0, 0, 0, time.UTC)), storedLicense(t, vendor, id).ExpiresAt, "the plan's year counts anew")
	vendor.Patch("/api/licenses/"+id, `{"expires_at": "2021-03-01T05:00:00Z"}`).Is(t, http.StatusOK)
	importRow(t, vendor, "?update=true", `{"key": "mistaken", "created_at": "2020-01-04T05:00:00Z"}`)
	assert.Equal(t, &expiry, storedLicense(t, vendor, id).ExpiresAt, "a date that was set since is kept")
}

func TestAPlanThatDiffersIsReportedAndUpdated(t *testing.T) {
	t.Parallel()
	vendor := apptest.Start(t).Local()
	vendor.Post("/api/plans", `{"code": "pro", "name": "Pro", "duration": "P1Y", "max_activations": 2}`).Is(t, http.StatusCreated)
	send := func(query string) license.Row {
		return apptest.Data[license.Report](t, vendor.Post("/api/imports"+query, `{"plans": [{"code": "PRO", "name": "Pro", "max_activations": 3}]}`)).Plans[0]
	}
	assert.Equal(t, []string{"max_activations"}, send("").Fields)
	assert.Equal(t, license.RowUpdated, send("?update=true&dry_run=true").Outcome)
	assert.Equal(t, license.RowDiffers, send("").Outcome)
	assert.Equal(t, license.RowUpdated, send("?update=true").Outcome)
	assert.Equal(t, license.RowExisting, send("").Outcome)
}

func TestUseSinceAnImportIsNoDifferenceAndIsNotUndone(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	vendor := c.Local()
	const waiting = `{"key": "waiting", "expires_at": null, "unstarted": {"duration": "P1Y"}, "meters": {"calls": {"limit": 9}}, "readings": {"calls": {"used": 1}}}`
	assert.Equal(t, license.Period("P1Y"), importRow(t, vendor, "?dry_run=true", waiting).Preview.WaitingTerm)
	importRow(t, vendor, "", waiting)
	assert.Equal(t, "not_activated", c.Software(vendor, "waiting").Verdict(t))
	require.Less(t, c.Software(vendor, "waiting").As("pc").Activate().Status, 300)
	vendor.Post("/api/licenses/waiting/usage", `{"meter": "calls", "amount": 3}`).Is(t, http.StatusOK)
	assert.Equal(t, license.RowExisting, importRow(t, vendor, "?update=true", waiting).Outcome)
	assert.NotNil(t, storedLicense(t, vendor, "waiting").ExpiresAt)
	assert.Equal(t, 1, c.Count(t, "meter_counts WHERE used = 4"))

	var seats []string
	for i := range 2 * license.SeatsPerRecord {
		seats = append(seats, fmt.Sprintf(`{"fingerprint": "seat-%d"}`, i))
	}
	importRow(t, vendor, "", `{"key": "crowded", "activations": [`+strings.Join(seats, ",")+`]}`)
	file := exportOf(t, vendor)
	newest := apptest.Data[[]apptest.Activation](t, vendor.Get("/api/licenses/crowded/activations"))[0]
	vendor.Delete("/api/licenses/crowded/activations/"+newest.ID).Is(t, http.StatusNoContent)
	assert.Equal(t, license.Tally{Existing: 2}, importExport(t, vendor, file).Licenses)
	assert.Equal(t, len(seats)-1, c.Count(t, "activations WHERE fingerprint LIKE 'seat-%'"))
}

func TestAPeriodCountsFromTheCreationWithoutAPlan(t *testing.T) {
	t.Parallel()
	vendor := apptest.Start(t).Local()
	importRow(t, vendor, "", `{"key": "thirty-days", "created_at": "2020-01-01T00:00:00Z", "duration": "P30D"}`)
	assert.Equal(t, new(time.Date(2020, 1, 31, 0, 0, 0, 0, time.UTC)), storedLicense(t, vendor, "thirty-days").ExpiresAt)
	assert.Equal(t, license.RowFailed, importRow(t, vendor, "", `{"key": "undated", "duration": "P30D"}`).Outcome)
}

func TestUnlimitedSeatsOnAPlanShowAsNoLimit(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	vendor := c.Local()
	vendor.Post("/api/plans", `{"code": "pro", "name": "Pro", "max_activations": 1}`).Is(t, http.StatusCreated)
	for key, limit := range map[string]string{"by-word": `"unlimited_activations": true`, "by-number": `"max_activations": 2147483647`} {
		importRow(t, vendor, "", `{"key": "`+key+`", "plan": "pro", `+limit+`, "activations": [{"fingerprint": "a"}, {"fingerprint": "b"}]}`)
		l := storedLicense(t, vendor, key)
		assert.True(t, l.UnlimitedActivations)
		assert.Nil(t, l.Effective.MaxActivations)
		assert.Equal(t, "valid", c.Software(vendor, key).As("b").Verdict(t))
		assert.NotContains(t, exportOf(t, vendor), "2147483647")

		vendor.Patch("/api/licenses/"+key, `{"max_activations": null}`).Is(t, http.StatusOK)
		assert.Equal(t, "not_activated", c.Software(vendor, key).As("b").Verdict(t))
	}
}

// failuresOf imports a file as the command does, and returns the causes of the rows that failed.
func failuresOf(t *testing.T, vendor apptest.Consumer, query, content string, o transfer.Options) string {
	t.Helper()
	file, err := transfer.Open(t.Context(), strings.NewReader(content), o)
	require.NoError(t, err)
	var causes []string
	_, err = transfer.Import{
		Progress: func(int) {},
		Failed:   func(_ int, cause string) { causes = append(causes, cause) },
		Send: func(_ context.Context, call transfer.Call) (license.Report, error) {
			body, err := json.Marshal(call)
			return apptest.Data[license.Report](t, vendor.Post("/api/imports"+query, string(body))), err
		},
	}.Run(t.Context(), file)
	require.NoError(t, err)
	return strings.Join(causes, "\n")
}

func TestALaterExportReportsARetiredKeyThatStillWorks(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	source := c.Local()
	target := c.Local()
	importRow(t, source, "", `{"key": "leaked"}`)
	importExport(t, target, exportOf(t, source))
	source.Post("/api/licenses/leaked/rotate", "").Is(t, http.StatusOK)
	friday := exportOf(t, source)
	for _, query := range []string{"?dry_run=true", "", ""} {
		assert.Contains(t, failuresOf(t, target, query, friday, transfer.Options{}), "delete "+storedLicense(t, target, "leaked").ID)
	}
	assert.Empty(t, failuresOf(t, target, "?revive=true", friday, transfer.Options{}))

	// The rows in between put the revived license and the history into different calls.
	importRow(t, source, "?revive=true", `{"key": "leaked"}`)
	revived := strings.Replace(exportOf(t, source), `{"type":"history"`, numbered(1000, `{"key":"KEY-%04d"}`)+`{"type":"history"`, 1)
	assert.Empty(t, failuresOf(t, c.Local(), "", revived, transfer.Options{}))
}

func TestAPlanGivesNoBetterTermThanTheRow(t *testing.T) {
	t.Parallel()
	vendor := apptest.Start(t).Local()
	vendor.Post("/api/plans", `{"code": "forever", "name": "Forever"}`).Is(t, http.StatusCreated)
	vendor.Post("/api/plans", `{"code": "year", "name": "Year", "duration": "P1Y"}`).Is(t, http.StatusCreated)
	const unstarted = "key,expires\nKEY-ONE,not started"
	assert.Contains(t, failuresOf(t, vendor, "", unstarted, transfer.Options{Plan: "forever"}), "no plan says how long the license lasts")
	assert.Contains(t, failuresOf(t, vendor, "", "key,updates_until\nKEY-ONE,not started", transfer.Options{Plan: "year"}), "how long updates last")
	for range 2 {
		assert.Empty(t, failuresOf(t, vendor, "", unstarted, transfer.Options{Plan: "year"}))
	}
	assert.Contains(t, exportOf(t, vendor), `"unstarted":{"duration":"P1Y"`)

	used := importRow(t, vendor, "", `{"key": "used-key", "unstarted": {"duration": "P1Y"}, "activated": true}`)
	require.NotNil(t, used.Error)
	assert.Contains(t, used.Error.Detail, "must not start again")
}
