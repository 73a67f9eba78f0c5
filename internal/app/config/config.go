// Package config reads the settings from the environment, and checks them
// before anything starts. docs/settings.md says what each one is for.
package config

import (
	"errors"
	"fmt"
	"net/url"
	"reflect"
	"strings"
	"time"

	"github.com/caarlos0/env/v11"

	"keyward/internal/field"
	"keyward/internal/platform/secret"
	"keyward/internal/platform/smtp"
	"keyward/internal/provider/policy"
)

// The settings that have no default. Each command requires those that it uses.
const (
	DatabaseURL    = "DATABASE_URL"
	RedisURL       = "REDIS_URL"
	EncryptionKeys = "ENCRYPTION_KEYS"
)

// Config is every setting.
type Config struct {
	DatabaseURL     string         `env:"DATABASE_URL"`
	StandbyURL      string         `env:"DATABASE_STANDBY_URL"`
	StandbyMaxLag   time.Duration  `env:"STANDBY_MAX_LAG" envDefault:"60s"`
	RedisURL        string         `env:"REDIS_URL"`
	RedisMode       string         `env:"REDIS_MODE" envDefault:"single"`
	Keys            secret.Keyring `env:"ENCRYPTION_KEYS"`
	HTTPAddr        string         `env:"HTTP_ADDR" envDefault:"127.0.0.1:8080"`
	OpsAddr         string         `env:"OPS_ADDR" envDefault:"127.0.0.1:9090"`
	TrustedProxies  Networks       `env:"TRUSTED_PROXIES"`
	PublicRate      int            `env:"PUBLIC_RATE" envDefault:"120"`
	TrialRate       int            `env:"TRIAL_RATE" envDefault:"20"`
	WebhookAllow    Networks       `env:"WEBHOOK_ALLOW"`
	WebhookAllowOwn Networks       `env:"WEBHOOK_ALLOW_OWN"`
	SMTP            smtp.Server    `env:"SMTP_URL"`
	StatamicURL     url.URL        `env:"STATAMIC_URL" envDefault:"https://statamic.com/api/v1"`
	KeygenURL       url.URL        `env:"KEYGEN_URL" envDefault:"https://api.keygen.sh/v1"`

	ConnectTimeout time.Duration `env:"PROVIDER_CONNECT_TIMEOUT" envDefault:"3s"`
	AttemptTimeout time.Duration `env:"PROVIDER_TIMEOUT" envDefault:"10s"`
	Attempts       int           `env:"PROVIDER_ATTEMPTS" envDefault:"3"`
	MaxWait        time.Duration `env:"PROVIDER_MAX_WAIT" envDefault:"5s"`

	ProviderRate     int           `env:"PROVIDER_RATE" envDefault:"20"`
	BulkheadAccount  int           `env:"BULKHEAD_ACCOUNT" envDefault:"15"`
	BulkheadProvider int           `env:"BULKHEAD_PROVIDER" envDefault:"100"`
	QueueWait        time.Duration `env:"PROVIDER_QUEUE_WAIT" envDefault:"1s"`

	BreakerFailures         int           `env:"BREAKER_FAILURES" envDefault:"5"`
	BreakerOpenFor          time.Duration `env:"BREAKER_OPEN_FOR" envDefault:"15s"`
	BreakerProbes           int           `env:"BREAKER_PROBES" envDefault:"1"`
	BreakerProbeFailureRate int           `env:"BREAKER_PROBE_FAILURE_RATE" envDefault:"0"`
	BreakerWindow           policy.Window `env:"BREAKER_WINDOW" envDefault:"20"`
	BreakerMinCalls         int           `env:"BREAKER_MIN_CALLS" envDefault:"10"`
	BreakerFailureRate      int           `env:"BREAKER_FAILURE_RATE" envDefault:"50"`
	BreakerSlowCall         time.Duration `env:"BREAKER_SLOW_CALL" envDefault:"5s"`
	BreakerSlowRate         int           `env:"BREAKER_SLOW_RATE" envDefault:"70"`

	CacheTTL       time.Duration `env:"CACHE_TTL" envDefault:"60s"`
	CacheStaleFor  time.Duration `env:"CACHE_STALE_FOR" envDefault:"24h"`
	CacheStaleWait time.Duration `env:"CACHE_STALE_WAIT" envDefault:"1s"`

	SettleWindow   time.Duration `env:"SETTLE_WINDOW" envDefault:"5m"`
	ReconcileEvery time.Duration `env:"RECONCILE_EVERY" envDefault:"10s"`
	SyncEvery      time.Duration `env:"SYNC_EVERY" envDefault:"15m"`

	RequestLogFor time.Duration `env:"REQUEST_LOG_FOR" envDefault:"168h"`
	EventsFor     time.Duration `env:"EVENTS_FOR" envDefault:"0s"`
	ShutdownDelay time.Duration `env:"SHUTDOWN_DELAY" envDefault:"1s"`

	// Waits has no variables. Only tests change it.
	Waits Waits
}

// Waits are how long a replica waits for its stores.
type Waits struct {
	// Postgres bounds each statement and each wait for a connection. Statements
	// take milliseconds, so a longer wait means trouble, and a 503 now serves the
	// caller better than an answer much later.
	Postgres time.Duration
	// Redis bounds a command, and leaves room for the list of a large account.
	Redis time.Duration
	// Recheck is how often cached tokens are compared with Postgres, in case a
	// writer died before it told Redis.
	Recheck time.Duration
}

// Load reads settings in the form of os.Environ; of two with one name, the
// later counts. Its error names every setting that is wrong, or is required
// and missing.
func Load(environ []string, required ...string) (Config, error) {
	values := env.ToMap(environ)
	for name, value := range values {
		values[name] = unquote(field.Trim(value))
	}
	var faults []error
	for _, name := range required {
		if values[name] == "" {
			faults = append(faults, fmt.Errorf("%s is not set", name))
		}
	}
	c, err := env.ParseAsWithOptions[Config](env.Options{Environment: values})
	if all, ok := errors.AsType[env.AggregateError](err); ok {
		for _, err := range all.Errors {
			name, err := explain(err)
			faults = append(faults, err)
			delete(values, name)
		}
		// With defaults in place of the unreadable values, the rest can be checked.
		c, err = env.ParseAsWithOptions[Config](env.Options{Environment: values})
	}
	c.Waits = Waits{Postgres: 5 * time.Second, Redis: time.Second, Recheck: 5 * time.Second}
	return c, errors.Join(append(faults, err, c.check())...)
}

// unquote drops the quotes that `docker run --env-file` leaves on a value.
func unquote(s string) string {
	if len(s) >= 2 && s[0] == s[len(s)-1] && strings.ContainsRune(`"'`, rune(s[0])) {
		return s[1 : len(s)-1]
	}
	return s
}

// explain names the setting, where the parser names the Go field.
func explain(err error) (string, error) {
	bad, ok := errors.AsType[env.ParseError](err)
	if !ok {
		return "", err
	}
	f, _ := reflect.TypeFor[Config]().FieldByName(bad.Name)
	switch name := f.Tag.Get("env"); f.Type {
	case reflect.TypeFor[time.Duration]():
		return name, fmt.Errorf("%s must be a duration with its unit, such as 1.5s or 10m", name)
	case reflect.TypeFor[int]():
		return name, fmt.Errorf("%s must be a whole number", name)
	case reflect.TypeFor[url.URL](): // the parser's error would repeat a password
		return name, fmt.Errorf("%s must be an http or https URL", name)
	default:
		return name, fmt.Errorf("%s: %w", name, bad.Err)
	}
}

// Budget returns the time budget that the provider settings imply.
func (c Config) Budget() policy.Budget {
	return policy.Budget{Connect: c.ConnectTimeout, Attempt: c.AttemptTimeout, Attempts: c.Attempts, MaxWait: c.MaxWait}
}

// Limits returns the bounds on the load that a provider gets.
func (c Config) Limits() policy.Limits {
	return policy.Limits{PerProvider: c.BulkheadProvider, QueueWait: c.QueueWait}
}

// Breakers returns the settings of the breakers.
func (c Config) Breakers() policy.Breaker {
	return policy.Breaker{
		Failures: c.BreakerFailures, OpenFor: c.BreakerOpenFor, Probes: c.BreakerProbes, ProbeFailureRate: c.BreakerProbeFailureRate,
		Window: c.BreakerWindow, MinCalls: c.BreakerMinCalls, FailureRate: c.BreakerFailureRate,
		SlowCall: c.BreakerSlowCall, SlowRate: c.BreakerSlowRate,
	}
}

// Accounts returns what holds for an account that has no settings of its own.
func (c Config) Accounts() policy.Account {
	return policy.Account{Budget: c.Budget(), Rate: c.ProviderRate, Bulkhead: c.BulkheadAccount, CacheTTL: c.CacheTTL, Breaker: c.Breakers()}
}
