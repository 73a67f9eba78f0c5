package main

import (
	"context"

	"keyward/internal/app"
	"keyward/internal/app/config"
	"keyward/internal/consumer"
	"keyward/internal/license/certificate"
	"keyward/internal/platform/postgres"
)

// withDatabase calls use with a database whose schema this build can work on.
func withDatabase(ctx context.Context, cfg config.Config, use func(*postgres.DB) error) error {
	db, err := postgres.Open(ctx, cfg.DatabaseURL, cfg.Waits.Postgres)
	if err != nil {
		return err
	}
	defer db.Close()
	if err := postgres.CheckSchema(ctx, db); err != nil {
		return err
	}
	return use(db)
}

// withSigner calls use with the consumer service and the signing keys.
func withSigner(ctx context.Context, environ []string, use func(*consumer.Service, *certificate.Signer) error) error {
	cfg, err := config.Load(environ, config.DatabaseURL, config.EncryptionKeys)
	if err != nil {
		return err
	}
	return withDatabase(ctx, cfg, func(db *postgres.DB) error {
		return use(consumer.NewService(db, cfg.Keys, app.OutsideProviders(), consumer.Unannounced{}), certificate.NewSigner(db, cfg.Keys))
	})
}

// withConsumers calls use with the consumer service. ENCRYPTION_KEYS may be unset here, so use must
// not read or write a provider credential.
func withConsumers(ctx context.Context, environ []string, use func(*consumer.Service) error) error {
	cfg, err := config.Load(environ, config.DatabaseURL)
	if err != nil {
		return err
	}
	return withDatabase(ctx, cfg, func(db *postgres.DB) error {
		return use(consumer.NewService(db, cfg.Keys, app.OutsideProviders(), consumer.Unannounced{}))
	})
}
