package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"keyward/internal/license"
	"keyward/internal/web/transfer"
	"keyward/internal/web/wire"
)

func importCommand(environ []string) *cobra.Command {
	var options transfer.Options
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Add the licenses in a CSV or NDJSON file to KEYWARD_TOKEN's consumer at KEYWARD_URL",
		Long: "Adds the keys that are missing, and changes none that is there, so run it again after a crash or a correction. " +
			"A key that was since rotated or deleted is missing, and comes back. FILE may be -, for standard input.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			c, err := newClient(environ)
			if err != nil {
				return err
			}
			content, err := openSeekable(args[0], cmd.InOrStdin())
			if err != nil {
				return err
			}
			defer content.Close()
			file, err := transfer.Open(cmd.Context(), content, options)
			if err != nil {
				return fmt.Errorf("nothing was stored: %w", err)
			}
			printMapping(cmd.OutOrStdout(), file)
			return c.importFile(cmd, file, dryRun)
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&dryRun, "dry-run", false, "check everything, and store nothing")
	flags.StringVar(&options.Plan, "plan", "", "the `CODE` of a plan, for the licenses that name none")
	flags.StringArrayVar(&options.Map, "map", nil, "`COLUMN=FIELD`, where FIELD is one of "+strings.Join(transfer.Fields(), ", "))
	flags.StringVar(&options.DateOrder, "date-order", "", "dmy or mdy, for dates such as 03/04/2031")
	flags.StringVar(&options.Zone, "zone", "", "the `NAME` of the time zone of dates that have none (default UTC)")
	return cmd
}

// openSeekable returns the input as a file that can be read more than once. A pipe cannot be, so its
// content is copied to a temporary file. That file is unlinked at once, so that it disappears however
// the process ends.
func openSeekable(name string, stdin io.Reader) (*os.File, error) {
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		if _, err := file.Seek(0, io.SeekStart); err == nil {
			return file, nil
		}
		defer file.Close()
		stdin = file
	}
	temp, err := os.CreateTemp("", "keyward-import-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(temp.Name()); err != nil {
		return nil, errors.Join(err, temp.Close())
	}
	if _, err := io.Copy(temp, stdin); err != nil {
		return nil, errors.Join(err, temp.Close())
	}
	return temp, nil
}

func printMapping(w io.Writer, file *transfer.File) {
	table := tabwriter.NewWriter(w, 0, 0, 1, ' ', 0)
	for _, column := range file.Columns {
		fmt.Fprintf(table, "%q\t-> %s\n", column.Name, column.Field)
	}
	if file.DateOrder != "" {
		fmt.Fprintf(table, "Dates are read as %s.\n", file.DateOrder)
	}
	_ = table.Flush()
}

func (c client) importFile(cmd *cobra.Command, file *transfer.File, dryRun bool) error {
	stdout := cmd.OutOrStdout()
	stderr := cmd.ErrOrStderr()
	stderrFile, isFile := stderr.(*os.File)
	isTerminal := isFile && term.IsTerminal(int(stderrFile.Fd()))
	bar := progressbar.NewOptions(max(file.Rows, 1), progressbar.OptionSetWriter(stderr), progressbar.OptionShowCount(), progressbar.OptionClearOnFinish(),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetVisibility(isTerminal))
	totals, err := transfer.Import{
		DryRun: dryRun,
		Send: func(ctx context.Context, call transfer.Call) (license.Report, error) {
			return c.send(ctx, call, dryRun)
		},
		Progress: func(rows int) { _ = bar.Add(rows) },
		Failed: func(line int, cause string) {
			_ = bar.Clear()
			fmt.Fprintf(stderr, "line %d: %s\n", line, cause)
		},
	}.Run(cmd.Context(), file)
	_ = bar.Clear()
	if dryRun {
		fmt.Fprintln(stdout, "This was a dry run: nothing was stored.")
	}
	if p := totals.Plans; p != (license.Tally{}) {
		fmt.Fprintf(stdout, "Plans: %d created, %d already there, %d failed\n", p.Created, p.Existing, p.Failed)
	}
	l := totals.Licenses
	fmt.Fprintf(stdout, "Licenses: %d created, %d already there, %d failed\n", l.Created, l.Existing, l.Failed)
	switch {
	case err != nil:
		return fmt.Errorf("stopped before the end, and safe to run again: %w", err)
	case totals.Failed() > 0:
		return fmt.Errorf("%d of %d rows failed; correct them, and run it again", totals.Failed(), file.Rows)
	}
	return nil
}

func (c client) send(ctx context.Context, call transfer.Call, dryRun bool) (license.Report, error) {
	var answer wire.Envelope[license.Report, struct{}]
	body, err := json.Marshal(call)
	if err != nil {
		return answer.Data, err
	}
	report, err := c.call(ctx, http.MethodPost, "/api/imports?dry_run="+strconv.FormatBool(dryRun), body)
	if err != nil {
		return answer.Data, err
	}
	defer report.Close()
	err = json.UnmarshalRead(report, &answer)
	return answer.Data, err
}
