package app_test

import (
	"testing"

	"keyward/internal/testkit/testenv"
)

const (
	licenses   = "/api/licenses"
	operations = "/api/operations"
	events     = "/api/events"
	breakers   = "/api/admin/breakers"
	consumers  = "/api/consumers"
	plans      = "/api/plans"
	jwks       = "/.well-known/jwks.json"
)

func TestMain(m *testing.M) { testenv.Main(m) }
