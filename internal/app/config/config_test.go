package config_test

import (
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/app/config"
	"keyward/internal/platform/secret"
	"keyward/internal/provider/policy"
)

func TestDefaults(t *testing.T) {
	t.Parallel()
	c, err := config.Load(nil)
	require.NoError(t, err)
	assert.Equal(t, "single", c.RedisMode)
	assert.Equal(t, "127.0.0.1:8080", c.HTTPAddr)
	assert.Equal(t, "127.0.0.1:9090", c.OpsAddr)
	assert.Empty(t, c.TrustedProxies)
	assert.Equal(t, "https://statamic.com/api/v1", c.StatamicURL.String())
	assert.Equal(t, policy.Budget{Connect: 3 * time.Second, Attempt: 10 * time.Second, Attempts: 3, MaxWait: 5 * time.Second}, c.Budget())
	assert.Equal(t, config.Waits{Postgres: 5 * time.Second, Redis: time.Second, Recheck: 5 * time.Second}, c.Waits)
	assert.Equal(t, time.Minute, c.CacheTTL)
	assert.Equal(t, 24*time.Hour, c.CacheStaleFor)
	assert.Equal(t, time.Second, c.CacheStaleWait)
	assert.Equal(t, 7*24*time.Hour, c.RequestLogFor)
}

func TestValuesAreReadAsEnvFilesLeaveThem(t *testing.T) {
	t.Parallel()
	c, err := config.Load([]string{
		`HTTP_ADDR=":80"`, "CACHE_TTL= '5s'\r", "OPS_ADDR=", "PROVIDER_ATTEMPTS=1", "PROVIDER_ATTEMPTS=2",
		"TRUSTED_PROXIES=192.0.2.9/24, 2001:db8::1",
	})
	require.NoError(t, err)
	assert.Equal(t, ":80", c.HTTPAddr)
	assert.Equal(t, 5*time.Second, c.CacheTTL)
	assert.Equal(t, "127.0.0.1:9090", c.OpsAddr, "an empty value is the default")
	assert.Equal(t, 2, c.Attempts, "the later value counts")
	assert.Equal(t, config.Networks{netip.MustParsePrefix("192.0.2.0/24"), netip.MustParsePrefix("2001:db8::1/128")}, c.TrustedProxies)
}

func TestABadSettingIsNamed(t *testing.T) {
	t.Parallel()
	for setting, rule := range map[string]string{
		"REDIS_MODE=cluster":          "single or sentinel",
		"ENCRYPTION_KEYS=short":       "keyward keys generate",
		"HTTP_ADDR=8080":              "host and port",
		"OPS_ADDR=:70000":             "host and port",
		"TRUSTED_PROXIES=10.0.0.0/33": "not a CIDR",
		"STATAMIC_URL=sites.example":  "http or https",
		"KEYGEN_URL=https://kg.test":  "ends in /v1",
		"PROVIDER_CONNECT_TIMEOUT=0s": "from 1ms",
		"PROVIDER_TIMEOUT=10":         "with its unit",
		"PROVIDER_TIMEOUT=2h":         "to 1h",
		"PROVIDER_ATTEMPTS=three":     "whole number",
		"PROVIDER_ATTEMPTS=0":         "from 1 to 20",
		"PROVIDER_MAX_WAIT=-1s":       "from 0s",
		"CACHE_TTL=0s":                "from 1ms",
		"CACHE_STALE_FOR=-1h":         "from 0s",
		"CACHE_STALE_WAIT=2h":         "to 1h",
		"EVENTS_FOR=30m":              "at least 1h",
		"EVENTS_FOR=-1h":              "at least 1h",
		"REQUEST_LOG_FOR=7d":          "with its unit",
		"REQUEST_LOG_FOR=1s":          "from 1m",
	} {
		name, _, _ := strings.Cut(setting, "=")
		_, err := config.Load([]string{setting})
		if assert.ErrorContains(t, err, rule, setting) {
			assert.Regexp(t, "^"+name+"[ :].*$", err.Error(), "one line, which starts with the name")
		}
	}
}

func TestOneStartNamesEveryFault(t *testing.T) {
	t.Parallel()
	for _, environ := range [][]string{
		{"CACHE_TTL=0s", "PROVIDER_ATTEMPTS=0"},
		{"CACHE_TTL=soon", "PROVIDER_ATTEMPTS=many"},
		{"CACHE_TTL=soon", "PROVIDER_ATTEMPTS=0"},
	} {
		_, err := config.Load(append(environ, "REDIS_URL= "), config.DatabaseURL, config.RedisURL)
		for _, want := range []string{"DATABASE_URL is not set", "REDIS_URL is not set", "CACHE_TTL", "PROVIDER_ATTEMPTS"} {
			assert.ErrorContains(t, err, want, environ)
		}
	}
}

func TestNoErrorRepeatsASecret(t *testing.T) {
	t.Parallel()
	key := secret.GenerateKey()
	for _, bad := range []string{
		"ENCRYPTION_KEYS=" + key + ",hunter2",
		"STATAMIC_URL=https://user:hunter2@sites.example:port/",
		"STATAMIC_URL=ftp://user:hunter2@sites.example/",
	} {
		_, err := config.Load([]string{"DATABASE_URL=postgres://user:hunter2@db.example", "REDIS_URL=redis://:hunter2@redis.example", bad})
		require.Error(t, err)
		assert.NotContains(t, err.Error(), "hunter2")
		assert.NotContains(t, err.Error(), key)
	}
}
