// Package stopwatch measures how much of a request was spent waiting for a provider.
package stopwatch

import (
	"context"
	"sync/atomic"
	"time"
)

// Stopwatch adds up the time that one request spends in a provider.
type Stopwatch struct{ total atomic.Int64 }

type stopwatchKey struct{}

// Attach returns a context under which provider calls run the stopwatch.
func (s *Stopwatch) Attach(ctx context.Context) context.Context {
	return context.WithValue(ctx, stopwatchKey{}, s)
}

// Total returns the time so far.
func (s *Stopwatch) Total() time.Duration { return time.Duration(s.total.Load()) }

// Add adds the time since start to the context's stopwatch, if it has one.
func Add(ctx context.Context, start time.Time) {
	if s, ok := ctx.Value(stopwatchKey{}).(*Stopwatch); ok {
		s.total.Add(int64(time.Since(start)))
	}
}
