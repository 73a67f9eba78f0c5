package transfer_test

import (
	"fmt"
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
	require.NoError(t, transfer.Receive(&file, strings.NewReader(lines.String()+`{"type":"end"}`), transfer.CSV))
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
