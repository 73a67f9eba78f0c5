package main

import (
	"fmt"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"keyward/internal/app/config"
)

// healthTimeout is under the 5 s that the container's health check allows, so
// that the cause of a failure is recorded.
const healthTimeout = 4 * time.Second

func healthCommand(environ []string) *cobra.Command {
	return &cobra.Command{
		Use:   "health",
		Short: "Exit with 0 if the server on HTTP_ADDR is ready",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := config.Load(environ)
			if err != nil {
				return err
			}
			req, err := http.NewRequestWithContext(cmd.Context(), http.MethodGet, localURL(cfg.HTTPAddr)+"/readyz", nil)
			if err != nil {
				return err
			}
			// HTTP_PROXY is meant for calls to providers, so this client has its own transport, which ignores it.
			client := http.Client{Timeout: healthTimeout, Transport: &http.Transport{DisableKeepAlives: true}}
			resp, err := client.Do(req)
			if err != nil {
				return err
			}
			defer resp.Body.Close()
			if resp.StatusCode != http.StatusOK {
				return fmt.Errorf("%s answered %s", req.URL, resp.Status)
			}
			fmt.Fprintln(cmd.OutOrStdout(), "ready")
			return nil
		},
	}
}
