package certificate_test

import (
	"testing"

	"keyward/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }
