// Package testenv gives tests real, private Postgres databases and Redis
// servers. A test that cannot have one fails; it is never skipped.
package testenv

import (
	"errors"
	"fmt"
	"os"
	"testing"

	"go.uber.org/goleak"
)

// Main is the body of TestMain for a package that uses a database. It runs the
// tests, stops their servers, and fails if any goroutine is left running.
func Main(m *testing.M) {
	code := m.Run()
	err := errors.Join(shared.stop(), stopSpareRedis())
	if err == nil && code == 0 { // a failed test may leak; that would only add noise
		err = goleak.Find()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "testenv:", err)
		code = 1
	}
	os.Exit(code)
}
