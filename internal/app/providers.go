package app

import (
	"context"
	"maps"
	"slices"

	"keyward/internal/cache"
	"keyward/internal/config"
	"keyward/internal/consumer"
	"keyward/internal/fault"
	"keyward/internal/license"
	"keyward/internal/operation"
	"keyward/internal/provider"
	"keyward/internal/provider/local"
	"keyward/internal/provider/remote"
	"keyward/internal/provider/statamic"
)

// drivers has one line for each outside provider.
func drivers(cfg config.Config) map[string]provider.Connect {
	return map[string]provider.Connect{
		statamic.Name: statamic.At(&cfg.StatamicURL),
	}
}

// OutsideProviders returns the names that a consumer may choose besides local.
func OutsideProviders() []string { return slices.Sorted(maps.Keys(drivers(config.Config{}))) }

type outside struct {
	guard   *provider.Guard
	connect provider.Connect
}

func (a *App) guardProviders() map[string]outside {
	guarded := map[string]outside{}
	for name, connect := range drivers(a.cfg) {
		guarded[name] = outside{guard: provider.NewGuard(name, a.cfg.Budget()), connect: connect}
	}
	return guarded
}

// driver returns the driver for a consumer's own credential.
func (a *App) driver(c consumer.Consumer) (license.Driver, error) {
	p, ok := a.outside[c.Account.Provider]
	if !ok {
		return nil, fault.New(fault.ProviderError, "this build has no driver for the provider %s", c.Account.Provider)
	}
	credential, err := a.consumers.Credential(c)
	if err != nil {
		return nil, err
	}
	return p.connect(p.guard, c.Account.ID, credential), nil
}

func (a *App) licenses(c consumer.Consumer, generation string) (license.Service, error) {
	if c.Account.Provider == consumer.Local {
		return license.Service{Provider: local.New(a.db, c.ID), Keys: a.keys}, nil
	}
	driver, err := a.driver(c)
	account := cache.Account{ID: c.Account.ID, Generation: generation, Driver: driver}
	return license.Service{Provider: remote.New(a.cache, a.journal, account), Keys: a.keys}, err
}

// account is for work that outlives its request, and so must see a changed credential.
func (a *App) account(ctx context.Context, consumerID string) (operation.Account, error) {
	c, err := a.consumers.Get(ctx, consumerID)
	if err != nil || c.Account.Provider == consumer.Local {
		return operation.Account{ID: c.Account.ID}, err
	}
	driver, err := a.driver(c)
	return operation.Account{ID: c.Account.ID, Driver: driver}, err
}
