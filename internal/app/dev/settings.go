package dev

import (
	"slices"
	"strings"

	"github.com/caarlos0/env/v11"

	"keyward/internal/app/config"
	"keyward/internal/field"
)

// Settings are the user's settings, without the servers and keys that a Stack supplies.
type Settings struct {
	Config config.Config
	// Simulate is set unless the user named a STATAMIC_URL.
	Simulate bool
	// SimulateKeygen is set unless the user named a KEYGEN_URL.
	SimulateKeygen bool
	// Demo asks for made-up data.
	Demo bool
}

// LoadSettings is config.Load, except that it ignores any real servers and keys
// that the environment names.
func LoadSettings(environ []string) (Settings, error) {
	defaults := []string{"SHUTDOWN_DELAY=0s"} // there is no load balancer to wait for
	// config.Load replaces a blank URL with the real service, which bills. So a blank value must start the
	// simulator.
	isBlank := func(name string) bool { return strings.Trim(field.Trim(env.ToMap(environ)[name]), `"'`) == "" }
	settings := Settings{Simulate: isBlank("STATAMIC_URL"), SimulateKeygen: isBlank("KEYGEN_URL")}
	if settings.Simulate && settings.SimulateKeygen {
		defaults = append(defaults, "SYNC_EVERY=10s")
	}
	overrides := []string{config.DatabaseURL + "=", config.RedisURL + "=", config.EncryptionKeys + "=", "REDIS_MODE=single", "DATABASE_STANDBY_URL=", "SMTP_URL="}
	cfg, err := config.Load(slices.Concat(defaults, environ, overrides))
	settings.Config = cfg
	return settings, err
}
