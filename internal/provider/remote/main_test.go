package remote_test

import (
	"testing"

	"keyward/internal/testkit/testenv"
)

const (
	licenses      = "/api/licenses"
	operations    = "/api/operations"
	allOperations = "/api/admin/operations"
	events        = "/api/events"
	breakers      = "/api/admin/breakers"
)

func TestMain(m *testing.M) { testenv.Main(m) }
