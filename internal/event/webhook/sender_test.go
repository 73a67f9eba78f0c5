package webhook

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestRetriesStartSoonAndLastAboutThreeDays(t *testing.T) {
	t.Parallel()
	var total time.Duration
	for _, pause := range retryDelays {
		total += pause
	}
	assert.Less(t, jitter(retryDelays[0]), 5*time.Second)
	assert.IsNonDecreasing(t, retryDelays[:])
	assert.InDelta(t, 72, total.Hours(), 2)
}

func TestRetryAfterIsSecondsOrADateAndBounded(t *testing.T) {
	t.Parallel()
	now := time.Date(2026, time.March, 2, 9, 0, 0, 0, time.UTC)
	for value, want := range map[string]time.Duration{
		"120": 2 * time.Minute, "Mon, 02 Mar 2026 09:05:00 GMT": 5 * time.Minute,
		"86400": maxRetryAfter, "99999999999999999999999": maxRetryAfter, "Fri, 31 Dec 9999 23:59:59 GMT": maxRetryAfter,
		"": 0, "-5": 0, "soon": 0, "Mon, 02 Mar 2026 08:00:00 GMT": 0,
	} {
		assert.Equal(t, want, retryAfter(value, now), value)
	}
}
