package apptest

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Scrape returns a replica's metrics as text.
func Scrape(t testing.TB, r *Replica) string {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, r.OpsURL+"/metrics", nil)
	require.NoError(t, err)
	req.Close = true
	resp, err := http.DefaultClient.Do(req)
	require.NoError(t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, resp.StatusCode, "%s", body)
	return string(body)
}

// AwaitMetric waits until a replica's metrics contain line.
func AwaitMetric(t testing.TB, r *Replica, line string) {
	t.Helper()
	Eventually(t, "the metrics have "+line, func() bool { return strings.Contains(Scrape(t, r), line+"\n") })
}
