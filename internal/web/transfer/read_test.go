package transfer_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"keyward/internal/license"
	"keyward/internal/web/transfer"
)

// sent is the fields of a row that these tests read.
type sent struct {
	Key       string         `json:"key"`
	Name      string         `json:"name"`
	Email     string         `json:"email"`
	Reference string         `json:"reference"`
	Plan      string         `json:"plan"`
	Seats     int            `json:"max_activations"`
	CreatedAt string         `json:"created_at"`
	ExpiresAt string         `json:"expires_at"`
	Suspended bool           `json:"suspended"`
	Metadata  jsontext.Value `json:"metadata"`
}

// reading is what became of a file, at a server that takes every row but one with the email "refused".
type reading struct {
	calls  []transfer.Call
	rows   []sent
	failed []string
	totals transfer.Totals
}

func read(t *testing.T, content string, o transfer.Options) reading {
	t.Helper()
	return readAs(t, transfer.Import{}, content, o)
}

func readAs(t *testing.T, im transfer.Import, content string, o transfer.Options) (r reading) {
	t.Helper()
	file, err := transfer.Open(t.Context(), strings.NewReader(content), o)
	require.NoError(t, err)
	im.Progress = func(int) {}
	im.Failed = func(line int, cause string) { r.failed = append(r.failed, fmt.Sprintf("%d: %s", line, cause)) }
	im.Send = func(_ context.Context, call transfer.Call) (report license.Report, _ error) {
		r.calls = append(r.calls, call)
		for range call.Plans {
			report.Plans = append(report.Plans, license.Row{Outcome: license.RowCreated})
		}
		for _, raw := range call.Licenses {
			var row sent
			require.NoError(t, json.Unmarshal(raw, &row))
			outcome := license.Row{Outcome: license.RowCreated}
			if row.Email == "refused" {
				outcome = license.FailedRow(license.ErrUnknownPlan)
			}
			r.rows, report.Licenses = append(r.rows, row), append(report.Licenses, outcome)
		}
		return report, nil
	}
	r.totals, err = im.Run(t.Context(), file)
	require.NoError(t, err)
	return r
}
