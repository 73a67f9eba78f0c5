package httpapi_test

import (
	"testing"

	"keyward/internal/testkit/testenv"
)

const (
	licenses   = "/api/licenses"
	consumers  = "/api/consumers"
	requestLog = "/api/admin/requests"
)

func TestMain(m *testing.M) { testenv.Main(m) }
