package app_test

import (
	"testing"

	"keyward/internal/apptest"
	"keyward/internal/testenv"
)

const (
	licenses      = "/api/licenses"
	operations    = "/api/operations"
	allOperations = "/api/admin/operations"
)

func TestMain(m *testing.M) { testenv.Main(m) }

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
