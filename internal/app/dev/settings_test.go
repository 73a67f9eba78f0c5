package dev_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/app/dev"
)

func TestOnlyANamedURLReplacesTheSimulator(t *testing.T) {
	t.Parallel()
	for setting, simulate := range map[string]bool{
		"OTHER=1":                           true,
		"STATAMIC_URL=":                     true,
		"STATAMIC_URL=\r":                   true,
		`STATAMIC_URL=""`:                   true,
		"STATAMIC_URL=http://sites.test/v1": false,
	} {
		settings, err := dev.LoadSettings([]string{setting})
		require.NoError(t, err, setting)
		assert.Equal(t, simulate, settings.Simulate, setting)
		assert.True(t, settings.SimulateKeygen, setting)

		settings, err = dev.LoadSettings([]string{strings.Replace(setting, "STATAMIC", "KEYGEN", 1)})
		require.NoError(t, err, setting)
		assert.Equal(t, simulate, settings.SimulateKeygen, setting)
	}
}

func TestRealServersAreIgnored(t *testing.T) {
	t.Parallel()
	settings, err := dev.LoadSettings([]string{
		"DATABASE_URL=postgres://db.test", "REDIS_URL=redis://redis.test", "REDIS_MODE=sentinel", "ENCRYPTION_KEYS=wrong",
		"HTTP_ADDR=:8081",
	})
	require.NoError(t, err)
	assert.Empty(t, settings.Config.DatabaseURL)
	assert.Empty(t, settings.Config.RedisURL)
	assert.Equal(t, "single", settings.Config.RedisMode)
	assert.Equal(t, ":8081", settings.Config.HTTPAddr)
}
