package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"keyward/internal/app"
	"keyward/internal/app/config"
	"keyward/internal/platform/postgres"
	"keyward/internal/platform/secret"
)

func keysCommand(environ []string) *cobra.Command {
	generate := &cobra.Command{
		Use:   "generate",
		Short: "Print a new key for ENCRYPTION_KEYS",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), secret.GenerateKey())
			return err
		},
	}
	rotate := &cobra.Command{
		Use:   "rotate",
		Short: "Encrypt every stored secret again, under the first key of ENCRYPTION_KEYS",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := config.Load(environ, config.DatabaseURL, config.EncryptionKeys)
			if err != nil {
				return err
			}
			return withDatabase(cmd.Context(), cfg, func(db *postgres.DB) error {
				count, err := cfg.Keys.Rotate(cmd.Context(), db, app.Secrets()...)
				fmt.Fprintf(cmd.OutOrStdout(), "Secrets encrypted under the first key: %d\n", count)
				return err
			})
		},
	}
	return group("keys", "Make and rotate encryption keys", generate, rotate)
}
