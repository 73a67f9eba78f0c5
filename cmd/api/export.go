package main

import (
	"fmt"
	"io"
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
			caveats, err := transfer.Receive(cmd.OutOrStdout(), export, format)
			printCaveats(cmd.ErrOrStderr(), caveats)
			return err
		},
	}
	cmd.Flags().StringVar(&formatName, "format", "ndjson", "ndjson, which has everything, or csv, for a spreadsheet")
	return cmd
}

func printCaveats(w io.Writer, caveats []transfer.Caveat) {
	if len(caveats) == 0 {
		return
	}
	fmt.Fprintln(w, `Not everything carries over as it was. In the file, each row lists its codes under "caveats".`)
	for _, c := range caveats {
		fmt.Fprintf(w, "  %s: %s\n    %s\n", c.Code, c.Text, c.Rows())
	}
}
