package app

import (
	"context"
	"log/slog"

	"keyward/internal/app/config"
	"keyward/internal/cache"
	"keyward/internal/consumer"
	"keyward/internal/fault"
	"keyward/internal/idempotency/keylock"
	"keyward/internal/license"
	"keyward/internal/platform/memo"
	"keyward/internal/platform/ratelimit"
	"keyward/internal/platform/redisconn"
	"keyward/internal/provider"
	"keyward/internal/provider/breaker"
	"keyward/internal/provider/keygen"
	"keyward/internal/provider/operation"
	"keyward/internal/provider/remote"
	"keyward/internal/provider/statamic"
	"keyward/internal/provider/tags"
	"keyward/internal/provider/tuning"
)

// drivers has one line for each outside provider.
func drivers(cfg config.Config) map[string]provider.Connector {
	return map[string]provider.Connector{
		statamic.Name: statamic.At(&cfg.StatamicURL),
		keygen.Name:   keygen.At(&cfg.KeygenURL),
	}
}

// OutsideProviders returns the providers that a consumer may choose besides local.
func OutsideProviders() consumer.Providers {
	providers := consumer.Providers{}
	for name, connector := range drivers(config.Config{}) {
		providers[name] = connector
	}
	return providers
}

// maxDrivers bounds the credentials that are kept decrypted.
const maxDrivers = 10_000

type outside struct {
	guard     *provider.Guard
	connector provider.Connector
}

func (a *App) guardProviders(limiter *ratelimit.Limiter) {
	a.outside = map[string]outside{}
	a.drivers = memo.New[license.Driver](maxDrivers)
	a.tuning = tuning.NewStore(a.db, a.cfg.Accounts(), func(orders map[string]breaker.Order) { a.breakers.Direct(orders) })
	var groups []*breaker.Group
	for _, name := range OutsideProviders().Names() {
		group := breaker.NewGroup(name, a.cfg.Breakers(), a.breakerChanged)
		guard := provider.NewGuard(name, a.cfg.Budget(), a.cfg.Limits(), a.tuning.For, group, limiter, a.metrics)
		a.outside[name] = outside{guard: guard, connector: drivers(a.cfg)[name]}
		groups = append(groups, group)
		a.metrics.Expect(name)
	}
	a.breakers = breaker.NewCoordinator(a.db, a.redis, groups...)
}

func (a *App) breakerChanged(c breaker.Change) {
	level := slog.LevelInfo
	if c.To == breaker.Open || c.To == breaker.Held {
		level = slog.LevelWarn
	}
	a.log.Log(context.Background(), level, "breaker changed",
		"provider", c.Provider, "account", c.Account, "from", c.From, "to", c.To, "told", c.Told)
	a.metrics.BreakerChanged(c)
}

// driver returns the driver for a consumer's own credential.
func (a *App) driver(c consumer.Consumer) (license.Driver, error) {
	// An account's id changes with its credential, so a driver is never outdated.
	if driver, ok := a.drivers.Get(c.Account.ID); ok {
		return driver, nil
	}
	p, ok := a.outside[c.Account.Provider]
	if !ok {
		return nil, fault.New(fault.ProviderError, "this build has no driver for the provider %s", c.Account.Provider)
	}
	access, err := a.consumers.Access(c)
	if err != nil {
		return nil, err
	}
	return a.drivers.GetOrSet(c.Account.ID, p.connector.Connect(p.guard, c.Account.ID, access), 1), nil
}

// identify returns what an id or a key tells of a license at a provider. That takes no account.
func (a *App) identify(providerName, ref string) license.Handle {
	p, ok := a.outside[providerName]
	if !ok {
		return license.Handle{}
	}
	return p.connector.Connect(p.guard, "", license.Access{}).Identify(ref)
}

func (a *App) licenses(c consumer.Consumer) (license.Service, error) {
	if c.Account.Provider == consumer.Local {
		return license.Service{Provider: a.registry.Provider(c.ID), Keys: a.keys}, nil
	}
	driver, err := a.driver(c)
	// A local write is one transaction, so only a write to an outside provider takes the Redis lock.
	keys := keylock.New(a.redis, a.cfg.Budget().Lock(), a.keys)
	return license.Service{Keys: keys, Provider: remote.Provider{
		Cache: a.cache, Tags: a.tags, Journal: a.journal, ConsumerID: c.ID, Account: operation.Account{ID: c.Account.ID, Driver: driver, Cap: c.MaxLicenses},
	}}, err
}

// account reads a consumer's current account from Postgres. Background work uses it, because the
// provider token may have been replaced since the work was asked for.
func (a *App) account(ctx context.Context, consumerID string) (operation.Account, error) {
	c, err := a.consumers.Get(ctx, consumerID)
	if err != nil || c.Account.Provider == consumer.Local {
		return operation.Account{ID: c.Account.ID}, err
	}
	driver, err := a.driver(c)
	return operation.Account{ID: c.Account.ID, Driver: driver, Cap: c.MaxLicenses}, err
}

// markersOf returns the keys of the markers that a read of a consumer's cached list checks: one
// for the list, and one for the tags.
func markersOf(c consumer.Consumer) redisconn.PerMarker {
	return redisconn.PerMarker{cache.GenerationKey(c.Account.ID), tags.MarkerKey(c.ID)}
}
