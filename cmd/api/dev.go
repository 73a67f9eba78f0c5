package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"keyward/internal/app"
	"keyward/internal/app/dev"
)

func devCommand(environ []string) *cobra.Command {
	var dir string
	var demo bool
	cmd := &cobra.Command{
		Use:   "dev",
		Short: "Serve the API with its own Postgres, Redis, mailbox, and simulated Stripe, Statamic and Keygen",
		Long: "Serve the API with its own Postgres, Redis, mailbox, and simulated Stripe, Statamic and Keygen, migrated and seeded.\n" +
			"The data survives a restart. The URL and tokens are written to dev.env in the data directory.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			settings, err := dev.LoadSettings(environ)
			if err != nil {
				return err
			}
			settings.Demo = demo
			sockets, err := listen(settings.Config)
			if err != nil {
				return err
			}
			defer sockets.close()

			fmt.Fprintf(cmd.OutOrStdout(), "Starting Postgres and Redis in %s ...\n", dir)
			stack, err := dev.Start(cmd.Context(), dir, localURL(sockets.api.Addr().String()), settings)
			if err != nil {
				return err
			}
			defer func() { err = errors.Join(err, stack.Stop()) }()
			server, err := app.New(cmd.Context(), stack.Config, newLogger(cmd.ErrOrStderr()))
			if err != nil {
				return err
			}
			fmt.Fprint(cmd.OutOrStdout(), stack.Welcome())
			return server.Run(cmd.Context(), sockets.api, sockets.ops)
		},
	}
	cmd.Flags().StringVar(&dir, "data-dir", "./.keyward", "where the data is kept")
	cmd.Flags().BoolVar(&demo, "demo", false, "add made-up licenses, sites and traffic, to fill the dashboard")
	return cmd
}
