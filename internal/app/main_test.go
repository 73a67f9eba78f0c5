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

// TestMain makes the property tests quick and repeatable. -rapid.seed picks other cases.
func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "15")); err != nil {
		panic(err)
	}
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
