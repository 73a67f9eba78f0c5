package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/pressly/goose/v3"
	"github.com/spf13/cobra"

	"keyward/internal/app/config"
	"keyward/internal/platform/postgres"
)

func migrateCommand(environ []string) *cobra.Command {
	step := func(name, short string, do func(cmd *cobra.Command, databaseURL string) error) *cobra.Command {
		return &cobra.Command{
			Use:   name,
			Short: short,
			Args:  cobra.NoArgs,
			RunE: func(cmd *cobra.Command, _ []string) error {
				cfg, err := config.Load(environ, config.DatabaseURL)
				if err != nil {
					return err
				}
				return do(cmd, cfg.DatabaseURL)
			},
		}
	}
	var yes bool
	down := step("down", "Undo the latest migration, and lose the data that it holds", migrateDown)
	down.Flags().BoolVar(&yes, "yes", false, "accept the loss of data")
	down.PreRunE = func(*cobra.Command, []string) error {
		if !yes {
			return errors.New("this undoes the latest migration and loses the data that it holds; add --yes to go ahead")
		}
		return nil
	}
	return group("migrate", "Change or show the database schema",
		step("up", "Apply the pending migrations; several may run at once", migrateUp),
		down,
		step("status", "List the migrations, applied and pending", migrateStatus),
	)
}

func migrateUp(cmd *cobra.Command, databaseURL string) error {
	applied, err := postgres.Up(cmd.Context(), databaseURL)
	if err != nil {
		return err
	}
	for _, result := range applied {
		fmt.Fprintln(cmd.OutOrStdout(), "Applied", result.Source.Path)
	}
	fmt.Fprintln(cmd.OutOrStdout(), "The schema is up to date.")
	return nil
}

func migrateDown(cmd *cobra.Command, databaseURL string) error {
	m, err := postgres.Migrator(databaseURL)
	if err != nil {
		return err
	}
	defer m.Close()
	result, err := m.Down(cmd.Context())
	switch {
	case errors.Is(err, goose.ErrNoNextVersion):
		return errors.New("there is no migration to undo")
	case err != nil:
		return err
	}
	fmt.Fprintln(cmd.OutOrStdout(), "Undid", result.Source.Path)
	return nil
}

func migrateStatus(cmd *cobra.Command, databaseURL string) error {
	m, err := postgres.Migrator(databaseURL)
	if err != nil {
		return err
	}
	defer m.Close()
	all, err := m.Status(cmd.Context())
	if err != nil {
		return err
	}
	table := newTable(cmd)
	for _, s := range all {
		state := "pending"
		if s.State == goose.StateApplied {
			state = "applied " + s.AppliedAt.UTC().Format(time.RFC3339)
		}
		fmt.Fprintf(table, "%s\t%s\n", s.Source.Path, state)
	}
	return table.Flush()
}
