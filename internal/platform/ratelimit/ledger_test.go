package ratelimit

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestCreditRenewsOnlyForBucketsThatAreNotBusy(t *testing.T) {
	t.Parallel()
	l := newLedger()
	start := time.Now()
	borrowed := func(bucket string, minute, calls int) (n int) {
		for range calls {
			a := Attempt{Bucket: bucket, Rule: Rule{Limit: 100, Period: time.Minute}}
			if _, ok := l.borrow(a, start.Add(time.Duration(minute)*time.Minute)); ok {
				n++
			}
		}
		return n
	}
	for minute, want := range []struct{ busyCalls, onCredit int }{{50, 5}, {50, 0}, {0, 0}, {50, 5}} {
		assert.Equal(t, 5, borrowed("quiet", minute, 5))
		assert.Equal(t, want.onCredit, borrowed("busy", minute, want.busyCalls), "minute %d", minute)
	}
}

func TestIdleTimeDoesNotCancelLaterCalls(t *testing.T) {
	t.Parallel()
	l := newLedger()
	a := Attempt{Bucket: "license", Rule: Rule{Limit: 100, Period: time.Minute}}
	start := time.Now()
	l.borrow(a, start)
	for want := range 5 {
		level, _ := l.borrow(a, start.Add(10*time.Second))
		assert.Equal(t, want, level)
	}
}
