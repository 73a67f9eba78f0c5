package postgres

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"keyward/migrations"
)

// Migrator returns the embedded migrations, bound to a database. Its commands
// take a lock, so several may run at once. The caller closes it.
func Migrator(url string) (*goose.Provider, error) {
	cfg, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, fmt.Errorf("DATABASE_URL: %w", err)
	}
	return goose.NewProvider(goose.DialectPostgres, stdlib.OpenDB(*cfg.ConnConfig), migrations.SQL,
		goose.WithSessionLocker(&migrationLock{cfg: cfg.ConnConfig}), goose.WithGoMigrations(migrations.River(cfg)))
}

// MigrateUp applies every pending migration.
func MigrateUp(ctx context.Context, url string) error {
	_, err := Up(ctx, url)
	return err
}

// Up applies every pending migration, and returns those that it applied. It applies
// none if one of them would break a replica that is running.
func Up(ctx context.Context, url string) (applied []*goose.MigrationResult, err error) {
	m, err := Migrator(url)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, m.Close()) }()
	// Status must come first in any case. It creates goose's own table under the lock,
	// whereas Up would do so before it locks.
	statuses, err := m.Status(ctx)
	if err != nil {
		return nil, err
	}
	if err := refuseWhileServing(ctx, url, statuses); err != nil {
		return nil, err
	}
	return m.Up(ctx)
}

// CheckSchema refuses a database that lacks a migration of this build. It accepts a newer schema,
// because most migrations are applied while replicas run.
func CheckSchema(ctx context.Context, db *DB) error {
	m, err := Migrator(db.conns.Config().ConnString())
	if err != nil {
		return err
	}
	sources := m.ListSources()
	if err := m.Close(); err != nil {
		return err
	}
	have, err := Read(ctx, db.Pool, func(ctx context.Context, db Querier) (have int64, err error) {
		err = db.QueryRow(ctx, `SELECT coalesce(max(version_id), 0) FROM `+goose.DefaultTablename).Scan(&have)
		return have, err
	})
	if err != nil && code(err) != undefinedTable {
		return fmt.Errorf("cannot use the database at DATABASE_URL: %w", err)
	}
	if want := sources[len(sources)-1].Version; have < want {
		return fmt.Errorf("the database schema is at version %d and this build needs %d: run `keyward migrate up`", have, want)
	}
	return nil
}
