package app_test

import (
	"errors"
	"flag"
	"testing"

	"keyward/internal/testkit/apptest"
	"keyward/internal/testkit/testenv"
)

const (
	licenses      = "/api/licenses"
	operations    = "/api/operations"
	allOperations = "/api/admin/operations"
)

// TestMain draws a few new cases for the property tests in each run. -rapid.seed repeats a run.
func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.checks", "8"), flag.Set("rapid.steps", "20")); err != nil {
		panic(err)
	}
	testenv.SeedProperties()
	testenv.Main(m)
}

// onBothProviders runs test once for each provider. Each call of newConsumer
// makes a consumer with an account of its own there.
func onBothProviders(t *testing.T, test func(t *testing.T, c *apptest.Cluster, newConsumer func() apptest.Consumer)) {
	t.Helper()
	t.Run("local", func(t *testing.T) {
		t.Parallel()
		c := apptest.Start(t)
		test(t, c, c.Local)
	})
	t.Run("statamic", func(t *testing.T) {
		t.Parallel()
		c := apptest.Start(t)
		test(t, c, c.Statamic)
	})
}
