package transfer_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"keyward/internal/web/transfer"
)

func TestAWorkbookIsReadAsItIsSaved(t *testing.T) {
	t.Parallel()
	book := excelize.NewFile()
	for at, cells := range map[string][]any{
		"A1": {"Our licenses"},
		"A3": {"License Key", "Name", "Expires", "Seats"},
		"A4": {"KEY-ONE", "Two\nlines", time.Date(2033, 6, 5, 0, 0, 0, 0, time.UTC), 3},
		"A5": {"1234567890123456780"},
		"A7": {1234567890123450000},
		"A8": {"KEY-LAST", "", "soon"},
	} {
		require.NoError(t, book.SetSheetRow("Sheet1", at, &cells))
	}
	saved, err := book.WriteToBuffer()
	require.NoError(t, err)
	got := read(t, saved.String(), transfer.Options{})
	require.Equal(t, []sent{{Key: "KEY-ONE", Name: "Two lines", ExpiresAt: "2033-06-06T00:00:00Z", Seats: 3}, {Key: "1234567890123456780"}}, got.rows)
	require.Regexp(t, "^7: .*rounded", got.failed[0])
	require.Regexp(t, `^8: Expires: "soon" .*ending in "LAST"`, got.failed[1])

	_, err = transfer.Open(t.Context(), strings.NewReader(saved.String()), transfer.Options{MaxUnpacked: saved.Len() + 1})
	require.ErrorContains(t, err, "MiB unpacked")

	_, err = book.NewSheet("More")
	require.NoError(t, err)
	require.NoError(t, book.SetCellStr("More", "A1", "KEY-MORE"))
	saved, err = book.WriteToBuffer()
	require.NoError(t, err)
	_, err = transfer.Open(t.Context(), strings.NewReader(saved.String()), transfer.Options{})
	require.ErrorContains(t, err, "both have cells")
}

// csvExportOf returns a CSV export with a license for each name.
func csvExportOf(t *testing.T, names ...string) string {
	t.Helper()
	var lines, file strings.Builder
	for i, name := range names {
		fmt.Fprintf(&lines, `{"type":"license","id":"lic_1","key":"KEY-%04d","name":%q,"created_at":"2024-01-01T00:00:00Z"}`+"\n", i, name)
	}
	_, err := transfer.Receive(&file, strings.NewReader(lines.String()+`{"type":"end"}`), transfer.CSV)
	require.NoError(t, err)
	return file.String()
}

func TestAKilledCSVExportIsRefused(t *testing.T) {
	t.Parallel()
	whole := csvExportOf(t, "One", "Two", "Three")
	require.Len(t, read(t, whole, transfer.Options{}).rows, 3)
	for cut := strings.Index(whole, "KEY-") + 1; cut < len(whole)-1; cut++ {
		_, err := transfer.Open(t.Context(), strings.NewReader(whole[:cut]), transfer.Options{})
		require.ErrorContains(t, err, "cut short", whole[:cut])
	}
	start, _, _ := strings.Cut(whole, "KEY-0002")
	_, err := transfer.Open(t.Context(), strings.NewReader(start), transfer.Options{})
	require.ErrorContains(t, err, "delete that column")
	trimmed, _, _ := strings.Cut(whole, "KEY-0002")
	require.Len(t, read(t, trimmed, transfer.Options{Map: []string{"last_row=ignore"}}).rows, 2)
}

func TestTextStaysTextUnderAnySeparator(t *testing.T) {
	t.Parallel()
	names := []string{`"x;=1+1;"@example.com`, "a;=;+1|@b", `a; "=1"`, "a;'=1", "a =1", "a; -1", "Birch - Sons", "a '- b"}
	export := csvExportOf(t, names...)
	require.NotRegexp(t, `[;| ]"*[=+@-]\S`, export)
	require.Contains(t, export, "Birch - Sons")
	rows := read(t, export, transfer.Options{}).rows
	for i, name := range names {
		require.Equal(t, name, rows[i].Name)
	}
}

func TestAnExportIsKnownWithoutItsLastColumn(t *testing.T) {
	t.Parallel()
	export := regexp.MustCompile(`(?m),(last_row|yes|)$`).ReplaceAllString(csvExportOf(t, "a; =1"), "")
	require.Equal(t, "a; =1", read(t, export, transfer.Options{}).rows[0].Name)
}

func TestOnlyAnExportMayHaveNoRows(t *testing.T) {
	t.Parallel()
	empty := csvExportOf(t)
	require.Empty(t, read(t, empty, transfer.Options{}).rows)
	for _, content := range []string{"key,name\n", empty[:30], "Purchase ID,Recurring Charge?,License Key\nbook,0,"} {
		require.Contains(t, refusalOf(t, content), "no row with a license")
	}
}

// workbookWith returns a workbook whose sheet has the columns key and expires, and then the given XML.
func workbookWith(t *testing.T, rows string) string {
	t.Helper()
	book := excelize.NewFile()
	book.Sheet.Clear()
	book.Pkg.Store("xl/worksheets/sheet1.xml", []byte(`<worksheet><sheetData><row r="1"><c t="str"><v>key</v></c><c t="str"><v>expires</v></c></row>`+rows))
	saved, err := book.WriteToBuffer()
	require.NoError(t, err)
	return saved.String()
}

func TestAWorkbookThatWouldLoseCellsIsRefused(t *testing.T) {
	t.Parallel()
	const start, end = `<row r="2"><c t="str"><v>KEY-ONE</v></c>`, `</row></sheetData></worksheet>`
	for rest, want := range map[string]string{
		`</row><row r="3"><c <<` + end:               "damaged",
		`</row>`:                                     "damaged",
		`<c r="B2"><f>TODAY()</f><v/></c>` + end:     `"B2" has no saved result`,
		`<c r="B2" t="str"><f>TODAY()</f></c>` + end: `"B2" has no saved result`,
	} {
		require.Contains(t, refusalOf(t, workbookWith(t, start+rest)), want)
	}
	for cell, want := range map[string]string{`<c><f>C2</f><v>48755</v></c>`: "2033-06-26T00:00:00Z", `<c t="str"><f>C2</f><v/></c>`: ""} {
		require.Equal(t, []sent{{Key: "KEY-ONE", ExpiresAt: want}}, read(t, workbookWith(t, start+cell+end), transfer.Options{}).rows)
	}
}
