package statamic_test

import (
	"io"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"keyward/internal/fault"
	"keyward/internal/license"
	"keyward/internal/provider"
)

func TestWhatADriverCanAskOfTheGuard(t *testing.T) {
	t.Parallel()
	// send makes a POST whose first attempt gets the status, and returns each response's Retry-After.
	send := func(r provider.Request, status int, retryAfter string) (headers []string, err error) {
		var calls atomic.Int32
		r.Method = http.MethodPost
		r.URL = serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if calls.Add(1) == 1 {
				w.Header().Set("Retry-After", retryAfter)
				w.WriteHeader(status)
			}
		})).String() + "/"
		r.Header = http.Header{}
		r.OnHeader = func(h http.Header) { headers = append(headers, h.Get("Retry-After")) }
		r.Read = func(int, io.Reader) error { return nil }
		err = newGuard(t, patient).Send(t.Context(), "account", r)
		return headers, err
	}

	headers, err := send(provider.Request{}, http.StatusServiceUnavailable, "0")
	assert.ErrorIs(t, err, license.ErrOutcomeUnknown)
	assert.Len(t, headers, 1, "a write is not repeated unless its driver says so")

	headers, err = send(provider.Request{Repeatable: true}, http.StatusServiceUnavailable, "0")
	assert.NoError(t, err)
	assert.Equal(t, []string{"0", ""}, headers)

	headers, err = send(provider.Request{Patience: time.Minute}, http.StatusTooManyRequests, "3600")
	assertFault(t, err, fault.ProviderBusy)
	assert.Equal(t, time.Hour, fault.From(err).RetryAfter)
	assert.Len(t, headers, 1)

	headers, err = send(provider.Request{Patience: time.Minute}, http.StatusTooManyRequests, "1")
	assert.NoError(t, err, "the wait is longer than the budget's, and within the patience")
	assert.Len(t, headers, 2)
}
