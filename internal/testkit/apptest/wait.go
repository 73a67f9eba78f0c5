package apptest

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Patience is how long a test waits for something that must happen.
const Patience = 20 * time.Second

const pollEvery = 10 * time.Millisecond

// Await returns the next value from ch, and fails t if none comes.
func Await[T any](t testing.TB, ch <-chan T) T {
	t.Helper()
	select {
	case v := <-ch:
		return v
	case <-time.After(Patience):
		t.Fatalf("nothing happened within %s", Patience)
		panic("unreachable")
	}
}

// Eventually returns once done is true, and fails t if it never is.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !done(); time.Sleep(pollEvery) {
		require.True(t, time.Now().Before(deadline), "waited %s until %s", Patience, what)
	}
}

// AwaitCount returns once Count gives want.
func (c *Cluster) AwaitCount(t testing.TB, want int, from string, args ...any) {
	t.Helper()
	for deadline := time.Now().Add(Patience); time.Now().Before(deadline); time.Sleep(pollEvery) {
		if c.Count(t, from, args...) == want {
			return
		}
	}
	require.Equal(t, want, c.Count(t, from, args...), from)
}
