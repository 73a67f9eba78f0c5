package requestlog

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestPercentilesAreRightToWithinABucket(t *testing.T) {
	t.Parallel()
	var odd, all Sum
	for ms := range 1000 {
		[]*Sum{&all, &odd}[ms%2].count(&Entry{Duration: time.Duration(ms+1) * time.Millisecond})
	}
	all.Add(&odd)
	for _, p := range []float64{50, 95, 99} {
		assert.InEpsilon(t, p/100, all.Percentile(p).Seconds(), bucketRatio-1, "p%.0f", p)
	}
	assert.Zero(t, new(Sum).Percentile(99))
}

func TestAnErrorCountsAgainstThePartThatCausedIt(t *testing.T) {
	t.Parallel()
	var s Sum
	for code, status := range map[string]int{
		"": 200, "not_found": 404, "internal": 500, "service_unavailable": 503, "provider_busy": 503, "provider_unavailable": 504,
	} {
		s.count(&Entry{Status: status, Code: code, Duration: time.Hour})
	}
	assert.Equal(t, []int64{6, 1, 1, 1, 2}, []int64{s.Requests, s.Refused, s.OwnErrors, s.PostgresErrors, s.ProviderErrors})
}
