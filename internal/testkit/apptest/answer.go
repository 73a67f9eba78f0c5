package apptest

import (
	"encoding/json"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Answer is what the server sent.
type Answer struct {
	Status int
	Header http.Header
	Body   []byte // Body is already decompressed.
	Err    error  // Err is set if no answer came.

	request string
}

// Problem is the body of a failure.
type Problem struct {
	Code           string              `json:"code"`
	Detail         string              `json:"detail"`
	RequestID      string              `json:"request_id"`
	Errors         map[string][]string `json:"errors"`
	LicenseID      string              `json:"license_id"`
	OperationID    string              `json:"operation_id"`
	Verdict        string              `json:"verdict"`
	OutcomeUnknown bool                `json:"outcome_unknown"`
}

// Meta is what any route may put in meta.
type Meta struct {
	NextCursor string    `json:"next_cursor"`
	Page       int       `json:"page"`
	PerPage    int       `json:"per_page"`
	Total      int       `json:"total"`
	Stale      bool      `json:"stale"`
	FetchedAt  time.Time `json:"fetched_at"`
}

// Is stops t unless the answer has the status.
func (a Answer) Is(t testing.TB, status int) Answer {
	t.Helper()
	require.NoError(t, a.Err, a.request)
	require.Equal(t, status, a.Status, "%s: %.500s", a.request, a.Body)
	return a
}

// Fails stops t unless the answer is a problem with the status and code.
func (a Answer) Fails(t testing.TB, status int, code string) (p Problem) {
	t.Helper()
	require.NoError(t, json.Unmarshal(a.Is(t, status).Body, &p))
	require.Equal(t, code, p.Code, "%s: %.500s", a.request, a.Body)
	require.Equal(t, a.RequestID(), p.RequestID)
	return p
}

// RequestID returns the id under which the request is logged.
func (a Answer) RequestID() string { return a.Header.Get("X-Request-Id") }

// Meta returns the meta of an answer that must be a success.
func (a Answer) Meta(t testing.TB) Meta {
	t.Helper()
	return success[struct{ Meta Meta }](t, a).Meta
}

// Data returns the data of an answer that must be a success.
func Data[T any](t testing.TB, a Answer) T {
	t.Helper()
	return success[struct{ Data T }](t, a).Data
}

func success[T any](t testing.TB, a Answer) (body T) {
	t.Helper()
	require.NoError(t, a.Err, a.request)
	require.Less(t, a.Status, http.StatusMultipleChoices, "%s: %.500s", a.request, a.Body)
	require.NoError(t, json.Unmarshal(a.Body, &body))
	return body
}
