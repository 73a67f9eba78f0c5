// Package testenv gives tests real, private Postgres databases and Redis
// servers. A test that cannot have one fails; it is never skipped.
package testenv

import (
	"fmt"
	"os"
	"testing"

	"go.uber.org/goleak"

	"keyward/internal/app/devstack"
)

// Main is the body of TestMain for a package that uses a database. It runs the
// tests, stops their Postgres, and fails if any goroutine is left running.
func Main(m *testing.M) {
	code := m.Run()
	err := shared.stop()
	if err == nil && code == 0 { // a failed test may leak; that would only add noise
		err = goleak.Find()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "testenv:", err)
		code = 1
	}
	os.Exit(code)
}

// Redis starts a redis-server that belongs to t and stops when t ends.
func Redis(t testing.TB) *devstack.Redis {
	t.Helper()
	server, err := devstack.StartRedis(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := server.Stop(); err != nil {
			t.Error(err)
		}
	})
	return server
}
