package transfer_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"keyward/internal/license"
	"keyward/internal/web/transfer"
)

// numbered returns n lines, each with its number in place of %d.
func numbered(n int, line string) string {
	var lines strings.Builder
	for i := range n {
		fmt.Fprintf(&lines, line+"\n", i)
	}
	return lines.String()
}

func TestEveryCallIsWithinTheServersLimits(t *testing.T) {
	t.Parallel()
	padding := strings.Repeat("x", 60_000)
	for name, c := range map[string]struct {
		content string
		want    int
	}{
		"many rows":  {numbered(2500, `{"key":"KEY-%04d"}`), 2500},
		"large rows": {numbered(200, `{"key":"KEY-%04d","name":"`+padding+`"}`), 200},
		"many seats": {numbered(30, `{"key":"KEY-%04d","activations":[{}`+strings.Repeat(",{}", 999)+`]}`), 30},
		"many plans to lend": {
			numbered(2500, `{"type":"plan","code":"p%d"}`) + numbered(2500, `{"key":"KEY-%04d","plan":"p%[1]d"}`), 2500,
		},
		"large plans to lend": {
			numbered(200, `{"type":"plan","code":"p%d","name":"`+padding+`"}`) + numbered(200, `{"key":"KEY-%04d","plan":"p%[1]d"}`), 200,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := readAs(t, transfer.Import{DryRun: true}, c.content, transfer.Options{})
			require.Equal(t, license.Tally{Created: c.want}, got.totals.Licenses)
			for _, call := range got.calls {
				body, err := json.Marshal(call)
				require.NoError(t, err)
				require.LessOrEqual(t, len(body), transfer.MaxCall)
				_, err = call.Batch(true)
				require.NoError(t, err)
			}
		})
	}
}

func TestABadLineFailsAlone(t *testing.T) {
	t.Parallel()
	got := read(t, `{"key":"KEY-ONE"}`+"\r\n\nnonsense\n"+`{"name":"`+strings.Repeat("x", 1<<22)+`"}`+"\n"+`{"type":"user"}`+"\n"+`{"key":"KEY-TWO"}`,
		transfer.Options{Plan: "pro"})
	require.Equal(t, []sent{{Key: "KEY-ONE", Plan: "pro"}, {Key: "KEY-TWO", Plan: "pro"}}, got.rows)
	require.Equal(t, []string{"3: the line is not a JSON object", "4: the row is larger than 1 MiB", "5: type: must be plan or license"}, got.failed)
}

func TestAnExportCutAnywhereFailsAndCannotBeImported(t *testing.T) {
	t.Parallel()
	const whole = `{"type":"export","version":1}
{"type":"license","id":"lic_1","key":"KEY-ONE","name":"One","domains":[],"created_at":"2024-01-01T00:00:00Z"}
{"type":"end","licenses":1}`
	for _, format := range []transfer.Format{transfer.NDJSON, transfer.CSV} {
		_, err := transfer.Receive(io.Discard, strings.NewReader(whole), format)
		require.NoError(t, err)
		for cut := range len(whole) {
			var file strings.Builder
			_, err := transfer.Receive(&file, strings.NewReader(whole[:cut]), format)
			require.ErrorContains(t, err, "cut short")
			if opened, err := transfer.Open(t.Context(), strings.NewReader(file.String()), transfer.Options{}); err == nil {
				require.Equal(t, license.Tally{Failed: opened.Rows}, read(t, file.String(), transfer.Options{}).totals.Licenses, file.String())
				require.NotZero(t, opened.Rows)
			}
		}
	}
}
