package apptest

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// Replayed reports whether the answer is the stored answer to an earlier request.
func Replayed(a Answer) bool { return a.Header.Get("Idempotent-Replayed") == "true" }

// AssertReplays checks that again is a replay of first.
func AssertReplays(t testing.TB, first, again Answer) {
	t.Helper()
	again.Is(t, first.Status)
	assert.Equal(t, string(first.Body), string(again.Body))
	assert.Equal(t, first.Header.Get("Location"), again.Header.Get("Location"))
	assert.False(t, Replayed(first))
	assert.True(t, Replayed(again))
}
