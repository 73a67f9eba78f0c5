package main

import (
	"github.com/spf13/cobra"

	"keyward/internal/app"
	"keyward/internal/app/config"
)

func serveCommand(environ []string) *cobra.Command {
	return &cobra.Command{
		Use:   "serve",
		Short: "Serve the API",
		Long: "Serve the API. Needs DATABASE_URL, REDIS_URL and ENCRYPTION_KEYS.\n" +
			"SIGINT or SIGTERM lets the requests in flight finish; a second signal exits at once.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := config.Load(environ, config.DatabaseURL, config.RedisURL, config.EncryptionKeys)
			if err != nil {
				return err
			}
			sockets, err := listen(cfg)
			if err != nil {
				return err
			}
			defer sockets.close()
			server, err := app.New(cmd.Context(), cfg, newLogger(cmd.ErrOrStderr()))
			if err != nil {
				return err
			}
			return server.Run(cmd.Context(), sockets.api, sockets.ops)
		},
	}
}
