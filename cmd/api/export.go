package main

import (
	"net/http"

	"github.com/spf13/cobra"

	"keyward/internal/web/transfer"
)

func exportCommand(environ []string) *cobra.Command {
	var formatName string
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Write the licenses of KEYWARD_TOKEN's consumer at KEYWARD_URL to standard output",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			format, err := transfer.ParseFormat(formatName)
			if err != nil {
				return err
			}
			c, err := newClient(environ)
			if err != nil {
				return err
			}
			export, err := c.call(cmd.Context(), http.MethodGet, "/api/export", nil)
			if err != nil {
				return err
			}
			defer export.Close()
			return transfer.Receive(cmd.OutOrStdout(), export, format)
		},
	}
	cmd.Flags().StringVar(&formatName, "format", "ndjson", "ndjson, which has everything, or csv, for a spreadsheet")
	return cmd
}
