package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"keyward/internal/testkit/apptest"
)

// The release of schema 25 wrote both files, from the database that is dumped beside them.
func TestExportsOfAReleaseImportWhole(t *testing.T) {
	t.Parallel()
	const dir = "../../internal/app/testdata/schema25"
	read := func(name string) string {
		content, err := os.ReadFile(filepath.Join(dir, name))
		require.NoError(t, err)
		return string(content)
	}
	c := apptest.Start(t)

	// A floating seat lapses unless it was seen lately, and an export leaves out lapsed seats.
	seenNow := fmt.Sprintf(`"last_seen_at":%q`, time.Now().UTC().Format(time.RFC3339))
	ndjson := regexp.MustCompile(`"last_seen_at":"[^"]+"`).ReplaceAllString(read("export.ndjson"), seenNow)
	sh := shellOf(c, c.Local())
	require.Contains(t, sh.ok(t, "import", fileOf(t, ndjson)), "Plans: 8 created, 0 already there, 0 failed\nLicenses: 15 created, 0 already there")
	// Today's export has fields for unlimited seats and Stripe's prices, and a line for the trial that the file's license used.
	today := strings.Replace(ndjson, `"max_activations":2147483647`, `"unlimited_activations":true`, 1) +
		`{"type":"history","used_trials":[{"product":"editor","fingerprint":"6f9619ff-8b86-d011-b42d-00c04fc964ff","license_key":"6RYAS-JHU2Z-MRIBD-OT4VB-YDKXQ"}]}` + "\n"
	exported := strings.ReplaceAll(sh.ok(t, "export"), `,"stripe_prices":[]`, "")
	require.ElementsMatch(t, comparableLines(today), comparableLines(exported))

	// A CSV file names plans but does not define them, so they come from the other export.
	sh = shellOf(c, c.Local())
	plans, _, _ := strings.Cut(ndjson, `{"type":"license"`)
	sh.ok(t, "import", fileOf(t, plans+`{"type":"end","licenses":0}`+"\n"))
	csv := read("export.csv")
	require.Contains(t, sh.ok(t, "import", fileOf(t, csv)), "Licenses: 15 created, 0 already there")
	// A CSV import sorts the names in metadata, which leaves its value the same.
	want := strings.Replace(csv, `{""b"":1,""a"":[2,null,""ü""]}`, `{""a"":[2,null,""ü""],""b"":1}`, 1)
	want = strings.Replace(want, ",2147483647,", ",Unlimited,", 1)
	// Today's export adds the column last_row, and the period of a date that has not started.
	added := regexp.MustCompile(`(?m),(last_row|yes|)$|: P\w+`)
	require.Equal(t, want, added.ReplaceAllString(sh.ok(t, "export", "--format", "csv"), ""))
}

// comparableLines returns an export's lines without their ids, which an import assigns
// anew, and with each UUID in its normal spelling: in lower case and without braces.
func comparableLines(export string) []string {
	export = uuid.ReplaceAllStringFunc(withoutIDs(export), func(id string) string {
		return strings.ToLower(strings.Trim(id, "{}"))
	})
	return strings.Split(export, "\n")
}

var uuid = regexp.MustCompile(`\{?[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}\}?`)
