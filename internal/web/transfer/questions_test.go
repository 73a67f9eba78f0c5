package transfer_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/web/transfer"
)

// refusalOf returns why a file is not opened, or "" if it is.
func refusalOf(t *testing.T, content string) string {
	t.Helper()
	if _, err := transfer.Open(t.Context(), strings.NewReader(content), transfer.Options{}); err != nil {
		return err.Error()
	}
	return ""
}

func TestAColumnThatMayStopALicenseMustBeMapped(t *testing.T) {
	t.Parallel()
	for column, content := range map[string]string{
		"Status":       "key,Status,License Status\nKEY-ONE,active,revoked",
		"Key Status":   "key,Key Status,License Status\nKEY-ONE,refunded,active",
		"State":        "key,State\nKEY-ONE,revoked",
		"Order Status": "key,Order Status,Status\nKEY-ONE,Refunded,active",
	} {
		assert.Contains(t, refusalOf(t, content), "--map '"+column+"=status'")
		assert.Equal(t, []string{"suspended=true"}, limitsOf(t, read(t, content, transfer.Options{Map: []string{column + "=status"}})))
	}
}

func TestOneCellThatStatesALimitRaisesTheQuestion(t *testing.T) {
	t.Parallel()
	among := func(other, cell string) string {
		return "key,Odd\n" + strings.Repeat("KEY-ONE,"+other+"\n", 9) + `KEY-TWO,"` + cell + `"`
	}
	for _, cell := range []string{
		"14-Mar-25", "Mar-25", "Friday, March 14, 2025", "14. März 2025", "2025-03-14 10:00:00 CET", "14 de marzo de 2025", "until 14.3.25",
		"2025年3月14日", "1 site license", "one year", "expired", "wc-refunded",
	} {
		assert.Contains(t, refusalOf(t, among("ask Ann", cell)), "--map 'Odd=", cell)
	}
	for _, cell := range []string{"WAHR", "2"} {
		assert.Contains(t, refusalOf(t, among("-", cell)), "--map 'Odd=", cell)
		assert.Contains(t, refusalOf(t, among("N/A", cell)), "--map 'Odd=", cell)
	}
	for _, cell := range []string{"paid by cheque", "12 Market Street", "Marktplatz 12", "4 May Road, Leeds", "1-2-3 Ginza", "blocked@example.com", "INV-2024-001"} {
		assert.Empty(t, refusalOf(t, among("-", cell)), cell)
	}
	assert.Equal(t, []string{""}, limitsOf(t, read(t, "key,expires,seats,Order ID\nKEY-ONE,-,n/a,2024-01-05", transfer.Options{})))
}

func TestOnlyAnEndIsSuggestedAsTheExpiry(t *testing.T) {
	t.Parallel()
	for column, want := range map[string]string{
		"Runs Out": "expires_at", "ends_at": "expires_at", "licenseEndDate": "expires_at",
		"Last Login": "FIELD", "Send Date": "FIELD", "Revoked At": "FIELD", "Support Ends": "FIELD",
	} {
		assert.Contains(t, refusalOf(t, "key,"+column+"\nKEY-ONE,2040-01-01"), column+"="+want)
	}
}

func TestACommonHeaderSelectsNoTool(t *testing.T) {
	t.Parallel()
	for _, column := range []string{"Times Activated", "Activated URLs", "Max Machines", "Access Revoked", "Instances Count", "Allowed Activations"} {
		file, err := transfer.Open(t.Context(), strings.NewReader("key,Seats,"+column+"\nKEY-ONE,,"), transfer.Options{})
		require.NoError(t, err)
		assert.Empty(t, file.Tool, column)
	}
}
