package transfer_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"keyward/internal/license"
	"keyward/internal/web/transfer"
)

const clean = `License Key,Customer Name,Customer Email,Order ID,Activation Limit,Expires,Status,Shelf
KEY-ONE,Zoë Brandt,zoe@example.com,0042,5,2033-06-25,active,"top ""left"""
KEY-TWO,"Birch, Ltd.",it@example.org,0043,Unlimited,Lifetime,Revoked,
`

func TestEverySpellingOfAFileReadsAlike(t *testing.T) {
	t.Parallel()
	want := []sent{
		{
			Key: "KEY-ONE", Name: "Zoë Brandt", Email: "zoe@example.com", Reference: "0042", Seats: 5,
			ExpiresAt: "2033-06-26T00:00:00Z", Metadata: []byte(`{"Shelf":"top \"left\""}`),
		},
		{Key: "KEY-TWO", Name: "Birch, Ltd.", Email: "it@example.org", Reference: "0043", Suspended: true},
	}
	separated := func(by string) string { return strings.NewReplacer(", ", ", ", ",", by).Replace(clean) }
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(separated("\t"))
	require.NoError(t, err)
	header, rows, _ := strings.Cut(clean, "\n")
	for name, content := range map[string]string{
		"clean":           clean,
		"semicolons":      separated(";"),
		"tabs":            separated("\t"),
		"spaces":          separated(" , "),
		"byte-order mark": "\ufeff" + clean,
		"UTF-16":          wide,
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(clean, "\n", "\r"),
		"no last newline": strings.TrimSpace(clean),
		"empty rows":      strings.ReplaceAll(clean, "\n", "\n\n,,,,,,,\n"),
		"title":           "Keys, June;;\nLicense\n\n" + separated(";"),
		"other headers":   "key,NAME,e-mail,order_id,maxMachines,Expiry Date,STATUS,Shelf\n" + rows,
		"header twice":    clean + header + "\n",
		"totals":          clean + "Total,,,,5,,,\n",
		"day first":       strings.ReplaceAll(clean, "2033-06-25", "25.06.2033"),
		"month first":     strings.ReplaceAll(clean, "2033-06-25", "6/25/2033"),
		"month by name":   strings.ReplaceAll(clean, "2033-06-25", `"June 25, 2033"`),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := read(t, content, transfer.Options{})
			require.Empty(t, got.failed)
			require.Equal(t, want, got.rows)
		})
	}
}

func TestDatesFollowTheOrderAndTheZone(t *testing.T) {
	t.Parallel()
	berlin := transfer.Options{Zone: "Europe/Berlin"}
	for _, c := range []struct {
		cell             string
		options          transfer.Options
		created, expires string
	}{
		{"2033-06-25", transfer.Options{}, "2033-06-25T00:00:00Z", "2033-06-26T00:00:00Z"},
		{"2033-06-25", berlin, "2033-06-24T22:00:00Z", "2033-06-25T22:00:00Z"},
		{"2033-03-27", berlin, "2033-03-26T23:00:00Z", "2033-03-27T22:00:00Z"}, // a day of 23 hours
		{"2033-06-25 14:30:00", berlin, "2033-06-25T12:30:00Z", "2033-06-25T12:30:00Z"},
		{"2033-06-25T14:30:00Z", berlin, "2033-06-25T14:30:00Z", "2033-06-25T14:30:00Z"},
		{"6/25/2033 2:30 PM", transfer.Options{}, "2033-06-25T14:30:00Z", "2033-06-25T14:30:00Z"},
		{"05/06/2033", transfer.Options{DateOrder: "dmy"}, "2033-06-05T00:00:00Z", "2033-06-06T00:00:00Z"},
		{"05/06/2033", transfer.Options{DateOrder: "mdy"}, "2033-05-06T00:00:00Z", "2033-05-07T00:00:00Z"},
		{"06/06/2033", transfer.Options{}, "2033-06-06T00:00:00Z", "2033-06-07T00:00:00Z"},
		{"48755", transfer.Options{}, "2033-06-25T00:00:00Z", "2033-06-26T00:00:00Z"},
		{"48755.5", berlin, "2033-06-25T10:00:00Z", "2033-06-25T10:00:00Z"},
		{"Never", transfer.Options{}, "", ""},
		{"", transfer.Options{}, "", ""},
	} {
		got := read(t, "key,created,expires\nKEY-ONE,"+c.cell+","+c.cell, c.options)
		require.Equal(t, []sent{{Key: "KEY-ONE", CreatedAt: c.created, ExpiresAt: c.expires}}, got.rows, c.cell)
	}
	settledLater := read(t, "key,expires\nKEY-ONE,05/06/2033\nKEY-TWO,25/06/2033", transfer.Options{})
	require.Equal(t, "2033-06-06T00:00:00Z", settledLater.rows[0].ExpiresAt)
}

func TestOtherServersHeadersAreKnown(t *testing.T) {
	t.Parallel()
	want := sent{Key: "KEY-ONE", Seats: 2, ExpiresAt: "2033-06-25T10:00:00Z", Suspended: true}
	for server, content := range map[string]string{
		"Keygen":        "key,expiry,status,suspended,maxMachines\nKEY-ONE,2033-06-25T10:00:00.000Z,SUSPENDED,true,2",
		"Lemon Squeezy": "key,activation_limit,status,expires_at\nKEY-ONE,2,disabled,2033-06-25T10:00:00.000000Z",
		"WooCommerce":   "license_key,expires_at,status,times_activated_max\nKEY-ONE,2033-06-25 10:00:00,DISABLED,2",
	} {
		require.Equal(t, []sent{want}, read(t, content, transfer.Options{}).rows, server)
	}
}

func TestGumroadsFlagsDecideWhatIsSuspended(t *testing.T) {
	t.Parallel()
	got := read(t, `Purchase ID,Refunded?,Fully Refunded?,Disputed?,Dispute Won?,Access Revoked?,License Key,License Key Enabled?
paid,0,0,0,0,0,KEY-01,1
partly refunded,1,0,0,0,0,KEY-02,1
refunded,1,1,0,0,0,KEY-03,1
dispute lost,0,0,1,0,0,KEY-04,1
dispute won,0,0,1,1,0,KEY-05,1
revoked,0,0,0,0,1,KEY-06,1
disabled,0,0,0,0,0,KEY-07,0
Totals,,,,,,,
`, transfer.Options{})
	var suspended []string
	for _, row := range got.rows {
		if row.Suspended {
			suspended = append(suspended, row.Reference)
		}
	}
	require.Equal(t, license.Tally{Created: 7}, got.totals.Licenses)
	require.Equal(t, []string{"refunded", "dispute lost", "revoked", "disabled"}, suspended)
}

func TestOptionsOverrideTheHeaders(t *testing.T) {
	t.Parallel()
	got := read(t, "Code,Key,Status,plan\nKEY-ONE,blue,odd,\nKEY-TWO,,odd,basic",
		transfer.Options{Plan: "pro", Map: []string{"code=key", "Status=ignore"}})
	require.Equal(t, []sent{{Key: "KEY-ONE", Plan: "pro", Metadata: []byte(`{"Key":"blue"}`)}, {Key: "KEY-TWO", Plan: "basic"}}, got.rows)
}

func TestABadRowFailsAloneByItsLine(t *testing.T) {
	t.Parallel()
	for row, cause := range map[string]string{
		"4.56789E+17,,,":                          "spreadsheet has rounded",
		`"4,56789E+17",,,`:                        "spreadsheet has rounded",
		"\x1b[1mKEY-BAD,,,":                       "color codes",
		"KEY-BAD,pending,,":                       `"pending" does not say whether the license works`,
		"KEY-BAD,inactive,,":                      "does not say whether the license works",
		"KEY-BAD,expired,2999-01-01,":             "no expiry that has passed",
		"KEY-BAD,,25/06/33,":                      "four digits",
		"KEY-BAD,,2033-02-30,":                    "not a date",
		"KEY-BAD,,,1.000":                         "whole number",
		"KEY-BAD,,,,surplus":                      "5 cells",
		"KEY-BAD":                                 "1 cell",
		`"KEY"-BAD,,,`:                            "closing quote",
		"KEY-BAD,,," + strings.Repeat("x", 1<<21): "larger than 1 MiB",
	} {
		got := read(t, "key,status,expires,seats\n\"KEY-\nONE\",,,\n"+row+"\nKEY-TWO,,,\n", transfer.Options{})
		require.Equal(t, license.Tally{Created: 2, Failed: 1}, got.totals.Licenses, cause)
		require.Regexp(t, "^3: .*"+cause, got.failed[0])
	}
}

func TestARepeatedKeyCountsOnceOrFails(t *testing.T) {
	t.Parallel()
	got := read(t, "key,email\nSAME-1,a@x.example\nODD-ONE,a@x.example\nSAME-1,a@x.example\nODD-ONE,b@x.example\nBAD-ONE,refused\nBAD-ONE,refused", transfer.Options{})
	require.Equal(t, license.Tally{Created: 1, Existing: 1, Failed: 4}, got.totals.Licenses)
	require.Equal(t, `3: the key is also in row 5, with different values (key ending in "ONE")`, got.failed[0])
	require.Equal(t, `5: the key is also in row 3, with different values (key ending in "ONE")`, got.failed[1])
	require.Equal(t, `7: it repeats row 6, which was not imported (key ending in "ONE")`, got.failed[3])
}

func TestAFileThatCouldBeMisreadIsNotOpened(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		content string
		options transfer.Options
		want    string
	}{
		{content: "key,expires\nKEY-ONE,05/06/2033", want: "row 2; give --date-order"},
		{content: "key,expires\nKEY-ONE,25/06/2033\nKEY-TWO,06/25/2033", want: "--date-order"},
		{content: "key,name\nKEY-ONE,Zo\xeb", want: `row 2 is not UTF-8 text; save the file as "CSV UTF-8"`},
		{content: "\ufeffkey,name\nKEY-ONE,Zo\xeb", want: "row 2 is not UTF-8"},
		{content: "k\x00e\x00y\x00\n\x00", want: "row 1 is not UTF-8"},
		{content: "PK\x03\x04", want: "workbook"},
		{content: "key\nKEY-ONE\n\nkey,name\nKEY-TWO,Ann", want: "row 2 is above the header in row 4"},
		{content: "key\nALPHA\n\nkey,name\nKEY-TWO,Ann", want: "row 2 is above the header"},
		{content: "KEY-ONE,Zoë\nkey,name\nKEY-TWO,Ann", want: "row 1 is above the header"},
		{content: "ABCDEFGHIJ,Bob\nkey,name\nKEY-TWO,Ann", want: "row 1 is above the header"},
		{content: "abcdefghij\nkey,name\nKEY-TWO,Ann", want: "row 1 is above the header"},
		{content: "Bob Birch,KEY-ONE\nkey,name\nKEY-TWO,Ann", want: "row 1 is above the header"},
		{content: `[{"key":"KEY-ONE"}]`, want: "JSON that Keyward did not write"},
		{content: `{"data":[{"attributes":{"key":"KEY-ONE"}}]}`, want: "JSON that Keyward did not write"},
		{content: "{\n  \"key\": \"KEY-ONE\"\n}", want: "JSON that Keyward did not write"},
		{clean, transfer.Options{From: "shoebox"}, "must be one of"},
		{clean, transfer.Options{Products: []string{"Paint=pro"}}, "needs a column of products"},
		{content: "", want: "empty"},
		{content: "code,name\nKEY-ONE,Zoë", want: "--map COLUMN=key"},
		{content: "key,name\nKEY-ONE,\"Zo", want: "row 2 opens a quote"},
		{content: "key,name\nKEY-ONE,Zoë\nkey,name,email\nKEY-TWO,Ann,", want: "rows 1 and 3 are different headers"},
		{content: "key,name\nKEY-ONE,Zoë\nCustomer Name,License Key\nMichelle,KEY-TWO", want: "rows 1 and 3 are different headers"},
		{content: "key,name,plan\nKEY-ONE,Zoë,\nShelf,name,key\nbottom,Ann,KEY-TWO", want: "rows 1 and 3 are different headers"},
		{content: "key,email,Email\nKEY-ONE,,", want: "would both be the email"},
		{content: `{"type":"export","version":1}` + "\n" + `{"key":"KEY-ONE"}`, want: "cut short"},
		{content: `{"type":"export","version":2}`, want: "later release"},
		{clean, transfer.Options{Zone: "Mars/Base"}, "--zone"},
		{clean, transfer.Options{DateOrder: "ymd"}, "dmy or mdy"},
		{clean, transfer.Options{Map: []string{"Shelf=color"}}, "FIELD is one of"},
		{clean, transfer.Options{Map: []string{"Drawer=name"}}, "does not have"},
	} {
		_, err := transfer.Open(t.Context(), strings.NewReader(c.content), c.options)
		require.ErrorContains(t, err, c.want, c.content)
	}
}

func TestALicenseIsNotTakenForAHeader(t *testing.T) {
	t.Parallel()
	got := read(t, "key,name,status\nKEY-ONE,License,Active\n", transfer.Options{})
	require.Equal(t, []sent{{Key: "KEY-ONE", Name: "License"}}, got.rows)
}

func TestAWordIsNotTakenForADomain(t *testing.T) {
	t.Parallel()
	got := read(t, "key,domains\nKEY-ONE,N/A\nKEY-TWO,NULL\nKEY-THREE,intranet. localhost\nKEY-FOUR,unknown\n", transfer.Options{})
	require.Equal(t, license.Tally{Created: 3, Failed: 1}, got.totals.Licenses)
	require.Regexp(t, "^5: .*does not look like a domain", got.failed[0])
}
