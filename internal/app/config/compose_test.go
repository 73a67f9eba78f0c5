package config_test

import (
	"os"
	"testing"

	"github.com/caarlos0/env/v11"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/app/config"
)

func TestComposePassesEverySettingOn(t *testing.T) {
	t.Parallel()
	compose, err := os.ReadFile("../../../docker-compose.yml")
	require.NoError(t, err)
	settings, err := env.GetFieldParams(&config.Config{})
	require.NoError(t, err)
	for _, s := range settings {
		assert.Contains(t, string(compose), "\n    "+s.Key+":")
	}
}
