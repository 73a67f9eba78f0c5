package transfer_test

import (
	"bytes"
	"encoding/csv"
	"reflect"
	"slices"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/idempotency"
	"keyward/internal/license"
	"keyward/internal/provider/local"
	"keyward/internal/testkit/testenv"
	"keyward/internal/web/transfer"
	"keyward/internal/web/wire"
)

// everyField must set every field of license.TermsChange, to a value that is already in its normal form.
const everyField = `{
	"name": "Shop", "domains": ["shop.example"], "key": "OLD-1234", "created_at": "2020-01-01T00:00:00Z", "suspended": true,
	"plan": "pro", "email": "ada@example.com", "reference": "1001", "metadata": {"tier": "gold"},
	"expires_at": "2030-01-01T00:00:00Z", "grace": "P7D", "updates_until": "2029-01-01T00:00:00Z",
	"max_activations": 3, "entitlements": {"export": true}, "meters": {"calls": {"limit": 5, "resets": "day"}}
}`

// This test fails if a new license field is missing from one of the places that must list it.
func TestEveryFieldIsStoredShownAuditedAndExported(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	body, err := wire.Decode[wire.LicenseFields]([]byte(everyField), wire.Strict)
	require.NoError(t, err)
	for declared, value := range reflect.ValueOf(body.Input().Terms).Fields() {
		// RestartDates is an instruction, which no license stores. UnlimitedActivations excludes max_activations.
		if declared.Name != "RestartDates" && declared.Name != "UnlimitedActivations" {
			require.False(t, value.IsZero(), "add %s to everyField", declared.Name)
		}
	}

	db := testenv.Pool(t, testenv.Database(t))
	_, err = db.Exec(ctx, `INSERT INTO consumers (id, name, provider, account, abilities, rate_limit_per_minute) VALUES ('shop', '', 'local', '', '{}', 1)`)
	require.NoError(t, err)
	licenses := license.Service{Provider: local.New(db, "shop")}
	req := idempotency.Request{ConsumerID: "shop"}
	_, err = licenses.CreatePlan(ctx, req, license.PlanChange{Code: body.Plan, Name: body.Plan})
	require.NoError(t, err)
	made, err := licenses.Create(ctx, req, body.Input(), false)
	require.NoError(t, err)
	stored := *made.Result.License

	shown, err := json.Marshal(wire.NewLicense(stored))
	require.NoError(t, err)
	assertHasEveryField(t, "the API", shown, "suspended")
	assertHasEveryField(t, "the audit trail", stored.Audited(), "key", "created_at")

	var export bytes.Buffer
	require.NoError(t, transfer.Export(ctx, &export, licenses, transfer.NDJSON))
	lines := bytes.Split(export.Bytes(), []byte("\n"))
	assertHasEveryField(t, "the export", lines[2])

	export.Reset()
	require.NoError(t, transfer.Export(ctx, &export, licenses, transfer.CSV))
	rows, err := csv.NewReader(&export).ReadAll()
	require.NoError(t, err)
	assert.Len(t, rows[0], len(fieldsOf(t, []byte(everyField)))+1, "the CSV export has a column for each field, and last_row")
	assert.NotContains(t, rows[1], "")
}

func assertHasEveryField(t *testing.T, where string, object []byte, except ...string) {
	t.Helper()
	got := fieldsOf(t, object)
	for name, want := range fieldsOf(t, []byte(everyField)) {
		if !slices.Contains(except, name) && assert.Contains(t, got, name, where) {
			assert.JSONEq(t, want.String(), got[name].String(), "%s in %s", name, where)
		}
	}
}

func fieldsOf(t *testing.T, object []byte) (fields map[string]jsontext.Value) {
	t.Helper()
	require.NoError(t, json.Unmarshal(object, &fields))
	return fields
}
