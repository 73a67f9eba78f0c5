package migrations

import (
	"context"
	"database/sql"
	"log/slog"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
)

// River returns migration 8, which is the schema of the webhook queue. It is
// pinned to one version of that schema: a newer one is a new migration.
func River(cfg *pgxpool.Config) *goose.Migration {
	const migration, schemaVersion, none = 8, 8, -1
	// River commits each of its steps itself, and resumes where it stopped.
	to := func(direction rivermigrate.Direction, version int) *goose.GoFunc {
		return &goose.GoFunc{RunDB: func(ctx context.Context, _ *sql.DB) error {
			db, err := pgxpool.NewWithConfig(ctx, cfg)
			if err != nil {
				return err
			}
			defer db.Close()
			migrator, err := rivermigrate.New(riverpgxv5.New(db), &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
			if err == nil {
				_, err = migrator.Migrate(ctx, direction, &rivermigrate.MigrateOpts{TargetVersion: version})
			}
			return err
		}}
	}
	m := goose.NewGoMigration(migration, to(rivermigrate.DirectionUp, schemaVersion), to(rivermigrate.DirectionDown, none))
	m.Source = "00008_river.go"
	return m
}
