package webhook

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestRetriesStartSoonAndLastAboutThreeDays(t *testing.T) {
	t.Parallel()
	var total time.Duration
	for _, pause := range pauses {
		total += pause
	}
	assert.Less(t, jitter(pauses[0]), 5*time.Second)
	assert.IsNonDecreasing(t, pauses[:])
	assert.InDelta(t, 72, total.Hours(), 2)
}
