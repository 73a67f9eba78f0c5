package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"keyward/internal/testkit/apptest"
)

func shellOf(c *apptest.Cluster, vendor apptest.Consumer) shell {
	return shell{"KEYWARD_URL=" + c.Replica.URL, "KEYWARD_TOKEN=" + vendor.Token}
}

func fileOf(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "licenses")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func withoutIDs(export string) string {
	return regexp.MustCompile(`"id":"\w+"`).ReplaceAllString(export, `"id":""`)
}

func TestImportNamesBadRowsAndAddsOnlyWhatIsMissing(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	sh := shellOf(c, c.Local())
	faulty := fileOf(t, "License Key,Name,Email,Status\nKEY-ONE,First,,active\nKEY-TWO,,nobody,active\nKEY-THREE,,,paused\n")

	require.Contains(t, sh.fails(t, "import", faulty, "--dry-run"), "2 of 3 rows failed")
	require.Contains(t, sh.fails(t, "import", fileOf(t, "key,expires\nKEY-ONE,\nKEY-TWO,05/06/2033")), "--date-order")
	require.Zero(t, c.Count(t, "licenses"))

	require.Regexp(t, `^row 3: email: .*email is "nobody" \(key ending in "TWO"\)\nrow 4: Status: "paused" .*\nkeyward import: 2 of 3 rows failed`, sh.fails(t, "import", faulty))
	printed := sh.ok(t, "import", fileOf(t, "License Key,Name\nKEY-ONE,First\nKEY-TWO,Second\nKEY-THREE,Third\n"))
	require.Contains(t, printed, `"License Key" -> key`)
	require.Contains(t, printed, "Licenses: 2 created, 1 already there, 0 failed")
	require.Equal(t, 1, c.Count(t, "licenses WHERE name = 'First'"))
}

func TestTransfersSayWhatTheyLack(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	sh := shellOf(c, c.Local())
	for _, args := range [][]string{{"export"}, {"import", fileOf(t, "key\nKEY-ONE")}} {
		require.Contains(t, sh[1:].fails(t, args...), "KEYWARD_URL")
		require.Contains(t, sh[:1].fails(t, args...), "KEYWARD_TOKEN")
		require.Contains(t, sh.with("KEYWARD_TOKEN=wrong").fails(t, args...), "401")
	}
	require.Contains(t, sh.fails(t, "export", "--format", "xml"), "ndjson or csv")
}

func TestAnExportImportsBackTheSame(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	vendor := c.Local()
	for _, plan := range []string{
		`{"code": "pro", "name": "Pro", "duration": "P1Y", "grace": "P7D", "updates": "P6M", "max_activations": 2, "meters": {"runs": {"limit": 10}}}`,
		`{"code": "later", "name": "Later", "duration": "P30D", "starts": "first_activation", "max_activations": 1}`,
	} {
		vendor.Post("/api/plans", plan).Is(t, http.StatusCreated)
	}
	vendor.Create(t, `{"name": "Zoë", "key": "in-use", "plan": "pro", "email": "zoe@example.com", "reference": "007",
		"domains": ["b.example.com", "a.example.com"], "entitlements": {"sso": true}, "metadata": {"z": 12345678901234567890, "a": [1.50]}}`)
	vendor.Create(t, `{"name": "Lifetime", "plan": "pro", "expires_at": null, "grace": null, "suspended": true}`)
	vendor.Create(t, `{"name": "Waiting", "plan": "later"}`)
	crowded := vendor.Create(t, `{"name": "Crowded", "max_activations": 100}`)
	for i := range 45 {
		vendor.Post(crowded.Path()+"/activations", fmt.Sprintf(`{"fingerprint": "pc-%d", "label": "Desk"}`, i)).Is(t, http.StatusCreated)
	}
	c.Exec(t, `UPDATE licenses SET max_activations = 3 WHERE id = $1`, crowded.ID) // Seats past the limit are exported too.
	c.Software(vendor, "in-use").As("server").At("a.example.com").Activate().Is(t, http.StatusOK)
	c.Exec(t, `INSERT INTO meter_counts (license_id, meter, used, since) SELECT id, 'runs', 4, now() FROM licenses WHERE key = 'in-use'`)
	bulk := "key,plan\n"
	for i := range 1100 { // more than a call takes
		bulk += fmt.Sprintf("bulk-%04d,pro\n", i) //nolint:modernize // a few short lines
	}
	shellOf(c, vendor).ok(t, "import", fileOf(t, bulk))

	export, next := shellOf(c, vendor).ok(t, "export"), shellOf(c, c.Local())
	require.Contains(t, export, `"readings":{"runs":{"used":4`)
	file := fileOf(t, export)
	for _, flag := range []string{"--dry-run", "--dry-run=false"} {
		require.Contains(t, next.ok(t, "import", file, flag), "Plans: 2 created, 0 already there, 0 failed\nLicenses: 1104 created, 0 already there")
	}
	require.Contains(t, next.ok(t, "import", file), "Licenses: 0 created, 1104 already there")
	require.Equal(t, withoutIDs(export), withoutIDs(next.ok(t, "export")))
	require.Equal(t, 2*46, c.Count(t, "activations"))
}

func TestFormulasStayTextInCSVAndImportBack(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	vendor := c.Local()
	vendor.Create(t, `{"name": "=SUM(A1)", "key": "-starts-oddly", "reference": "+44 20", "metadata": {"note": "@home"}}`)
	vendor.Create(t, `{"name": "'=quoted", "key": "'plain-key", "expires_at": "2020-01-01T00:00:00Z", "max_activations": 2}`)
	from, to := shellOf(c, vendor), shellOf(c, c.Local())

	sheet := from.ok(t, "export", "--format", "csv")
	require.Contains(t, sheet, "\n'-starts-oddly,'=SUM(A1),,'+44 20,active,")
	require.Equal(t, sheet, string(vendor.Get("/api/export?format=csv").Body))
	to.ok(t, "import", fileOf(t, sheet))
	require.Equal(t, withoutIDs(from.ok(t, "export")), withoutIDs(to.ok(t, "export")))
}

func TestAnExportThatIsCutShortFails(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	vendor := c.Local()
	rows := "key\n"
	for i := range 1200 {
		rows += fmt.Sprintf("bulk-%04d\n", i) //nolint:modernize // a few short lines
	}
	sh := shellOf(c, vendor)
	sh.ok(t, "import", fileOf(t, rows))

	// A proxy that ends its answer in good order, after a whole line.
	start, _, _ := strings.Cut(sh.ok(t, "export"), `{"type":"end"`)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, start) }))
	defer proxy.Close()
	require.Contains(t, sh.with("KEYWARD_URL="+proxy.URL).fails(t, "export"), "cut short")
	require.Contains(t, sh.fails(t, "import", fileOf(t, start)), "nothing was stored: the export was cut short")

	// The server cannot read the last license, long after its answer has begun.
	c.Exec(t, `UPDATE licenses SET unstarted = '[]' WHERE key = 'bulk-1199'`)
	for _, format := range []string{"ndjson", "csv"} {
		require.Contains(t, sh.fails(t, "export", "--format", format), "cut short")
	}
}

func TestAnImportMendsAndRevivesOnlyWhenAsked(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	vendor := c.Local()
	sh := shellOf(c, vendor)
	vendor.Post("/api/plans", `{"code": "pro", "name": "Pro", "max_activations": 2}`).Is(t, http.StatusCreated)
	first := fileOf(t, "key,plan,status,seats\nKEY-ONE,pro,refunded,Unlimited\n")
	require.Contains(t, sh.ok(t, "import", first, "--dry-run"), "1 without an expiry, 1 without a seat limit, 0 without a plan")
	sh.ok(t, "import", first)
	require.Contains(t, sh.ok(t, "export", "--format", "csv"), ",Unlimited,")

	second := fileOf(t, "key,plan,status,seats\nKEY-ONE,pro,active,\n")
	require.Regexp(t, `row 2: differs .* suspended, unlimited_activations; --update`, sh.fails(t, "import", second))
	require.Contains(t, sh.ok(t, "import", second, "--update"), "0 already there, 1 updated")
	require.Contains(t, sh.ok(t, "export", "--format", "csv"), ",active,pro,")

	vendor.Delete("/api/licenses/" + vendor.Licenses(t)[0].ID)
	require.Contains(t, sh.ok(t, "import", second), "0 created, 0 already there, 1 skipped")
	require.Contains(t, sh.ok(t, "import", second, "--revive"), "1 created")
}
