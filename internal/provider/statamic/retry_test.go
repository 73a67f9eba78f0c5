package statamic_test

import (
	"errors"
	"net/http"
	"net/http/httptrace"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/fault"
	"keyward/internal/license"
	"keyward/internal/provider/statamicsim"
)

func TestALastingFaultIsRetriedOnlyWhereThatIsSafe(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		fault statamicsim.Fault
		code  fault.Code
		// posts and others are how many requests reach the provider.
		posts, others int
		// unknown is whether a write may have taken effect.
		unknown bool
	}{
		"429":           {statamicsim.Fault{Status: 429}, fault.ProviderBusy, 3, 3, false},
		"429 page":      {statamicsim.Fault{Status: 429, HTML: true}, fault.ProviderBusy, 3, 3, false},
		"reset":         {statamicsim.Fault{Reset: true}, fault.ProviderUnavailable, 1, 3, true},
		"502 page":      {statamicsim.Fault{Status: 502, HTML: true}, fault.ProviderError, 1, 3, true},
		"503":           {statamicsim.Fault{Status: 503}, fault.ProviderError, 1, 3, true},
		"504":           {statamicsim.Fault{Status: 504}, fault.ProviderError, 1, 3, true},
		"500":           {statamicsim.Fault{Status: 500}, fault.ProviderError, 1, 1, true},
		"302":           {statamicsim.Fault{Status: 302}, fault.ProviderError, 1, 1, true},
		"307":           {statamicsim.Fault{Status: 307}, fault.ProviderError, 1, 1, true},
		"200 page":      {statamicsim.Fault{Status: 200, HTML: true}, fault.ProviderError, 1, 1, true},
		"bot challenge": {statamicsim.Fault{Status: 403, HTML: true}, fault.ProviderError, 1, 1, false},
		"404 page":      {statamicsim.Fault{Status: 404, HTML: true}, fault.ProviderError, 1, 1, false},
		"401":           {statamicsim.Fault{Status: 401}, fault.ProviderAuthFailed, 1, 1, false},
		"403":           {statamicsim.Fault{Status: 403}, fault.ProviderAuthFailed, 1, 1, false},
	} {
		for _, method := range methods {
			t.Run(name+"/"+method, func(t *testing.T) {
				t.Parallel()
				d, sim := simulate(t, patient)
				sim.SetFaults(func(statamicsim.Request) statamicsim.Fault { return c.fault })

				err := call(t.Context(), d, method)
				assertFault(t, err, c.code)
				assert.Equal(t, c.unknown && method != http.MethodGet, errors.Is(err, license.ErrOutcomeUnknown))
				want := c.others
				if method == http.MethodPost {
					want = c.posts
				}
				assert.Equal(t, want, sim.Calls(""))
			})
		}
	}
}

func TestALostReplyIsAskedForAgain(t *testing.T) {
	t.Parallel()
	for _, method := range []string{http.MethodGet, http.MethodPatch, http.MethodDelete} {
		d, sim := simulate(t, patient)
		sim.Script(method, statamicsim.Fault{AfterCommit: true, Reset: true})
		assert.NoError(t, call(t.Context(), d, method), method)
		assert.Equal(t, 2, sim.Calls(method), method)
	}
}

func TestACreateWhoseReplyIsLostOnAReusedConnectionBuysOnce(t *testing.T) {
	t.Parallel()
	d, sim := simulate(t, patient)
	require.NoError(t, call(t.Context(), d, http.MethodGet))
	sim.Script(http.MethodPost, statamicsim.Fault{AfterCommit: true, Reset: true})

	var reused atomic.Bool
	trace := &httptrace.ClientTrace{GotConn: func(c httptrace.GotConnInfo) { reused.Store(c.Reused) }}
	_, err := d.Create(httptrace.WithClientTrace(t.Context(), trace), "op_1", shop)
	assert.ErrorIs(t, err, license.ErrOutcomeUnknown)
	assert.True(t, reused.Load())
	assert.Equal(t, 1, sim.Calls(http.MethodPost))
	assert.Len(t, sim.Sites(token), 2)
}

func TestATimeoutIsRetriedExceptForACreate(t *testing.T) {
	t.Parallel()
	hasty := patient
	hasty.Attempt = time.Second
	d, sim := simulate(t, hasty)
	sim.Script(http.MethodGet, statamicsim.Fault{Hang: true})
	sim.Script(http.MethodPost, statamicsim.Fault{AfterCommit: true, Hang: true})

	assert.NoError(t, call(t.Context(), d, http.MethodGet))
	assert.Equal(t, 2, sim.Calls(http.MethodGet))

	_, err := d.Create(t.Context(), "op_1", shop)
	assertFault(t, err, fault.ProviderUnavailable)
	assert.ErrorIs(t, err, license.ErrOutcomeUnknown)
	assert.Equal(t, 1, sim.Calls(http.MethodPost))
}

func TestACreateThatNeverLeftIsRetriedAndKnownToHaveFailed(t *testing.T) {
	t.Parallel()
	sim := statamicsim.New()
	base := serve(t, sim)
	base.Scheme = "https" // the server speaks plain HTTP, so every handshake fails

	var tries atomic.Int64
	trace := &httptrace.ClientTrace{GetConn: func(string) { tries.Add(1) }}
	_, err := connect(t, base, patient).Create(httptrace.WithClientTrace(t.Context(), trace), "op_1", shop)
	assertFault(t, err, fault.ProviderUnavailable)
	assert.NotErrorIs(t, err, license.ErrOutcomeUnknown)
	assert.EqualValues(t, 3, tries.Load())
	assert.Zero(t, sim.Calls(""))
}

func TestAWriteStaysUnknownWhenItsRetriesAreThrottled(t *testing.T) {
	t.Parallel()
	d, sim := simulate(t, patient)
	throttled := statamicsim.Fault{Status: http.StatusTooManyRequests}
	sim.Script(http.MethodPatch, statamicsim.Fault{AfterCommit: true, Reset: true}, throttled, throttled)
	assert.ErrorIs(t, call(t.Context(), d, http.MethodPatch), license.ErrOutcomeUnknown)
}

// retryAfterForms spell a wait as a Retry-After header. A date is cut to the second.
var retryAfterForms = map[string]func(time.Duration) string{
	"seconds": func(d time.Duration) string { return strconv.Itoa(int(d.Seconds())) },
	"date":    func(d time.Duration) string { return time.Now().Add(d).UTC().Format(http.TimeFormat) },
}

func TestRetryAfterIsObeyed(t *testing.T) {
	t.Parallel()
	for name, spell := range retryAfterForms {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			budget := patient
			budget.MaxWait = time.Minute
			d, sim := simulate(t, budget)
			earliest := time.Now().Add(2 * time.Second).Truncate(time.Second)
			sim.Script(http.MethodPost, statamicsim.Fault{Status: http.StatusTooManyRequests, RetryAfter: spell(2 * time.Second)})

			require.NoError(t, call(t.Context(), d, http.MethodPost))
			assert.False(t, time.Now().Before(earliest), "the retry came early")
			assert.Equal(t, 2, sim.Calls(http.MethodPost))
			assert.Len(t, sim.Sites(token), 2)
		})
	}
}

func TestARetryAfterAboveTheLongestWaitIsPassedOn(t *testing.T) {
	t.Parallel()
	for name, spell := range retryAfterForms {
		for status, code := range map[int]fault.Code{429: fault.ProviderBusy, 503: fault.ProviderError} {
			d, sim := simulate(t, patient)
			sim.Script(http.MethodGet, statamicsim.Fault{Status: status, RetryAfter: spell(time.Minute)})

			err := call(t.Context(), d, http.MethodGet)
			assertFault(t, err, code)
			assert.InDelta(t, 60, fault.From(err).RetryAfter.Seconds(), 20, name)
			assert.Equal(t, 1, sim.Calls(""), name)
		}
	}
}
