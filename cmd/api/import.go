package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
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
	var run transfer.Import
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Add the licenses in a CSV, .xlsx or NDJSON file to KEYWARD_TOKEN's consumer at KEYWARD_URL",
		Long: "Adds the keys that are missing, so run it again after a crash or a correction. It exits with 1 if a row fails, " +
			"or differs from what is stored. FILE may be -, for standard input.",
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
			printCaveats(cmd.ErrOrStderr(), file.Caveats)
			return c.importFile(cmd, file, run)
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&run.DryRun, "dry-run", false, "check everything, and store nothing")
	flags.BoolVar(&run.Update, "update", false, "apply the rows that differ from what is stored")
	flags.BoolVar(&run.Revive, "revive", false, "import the keys that were rotated or deleted")
	flags.StringVar(&options.From, "from", "", "the `TOOL` that wrote the file, if its header does not show it: "+strings.Join(transfer.Tools(), ", "))
	flags.StringArrayVar(&options.Products, "product", nil, "`PRODUCT=PLAN`, for each product in the file")
	flags.StringVar(&options.Plan, "plan", "", "the `CODE` of a plan, for the licenses that name none")
	flags.StringArrayVar(&options.Map, "map", nil, "`COLUMN=FIELD`, where FIELD is one of "+strings.Join(transfer.Fields(), ", "))
	flags.StringVar(&options.DateOrder, "date-order", "", "dmy or mdy, for dates such as 03/04/2031")
	flags.StringVar(&options.Zone, "zone", "", "the `NAME` of the time zone of dates that have none (default UTC)")
	return cmd
}

func printMapping(w io.Writer, file *transfer.File) {
	table := tabwriter.NewWriter(w, 0, 0, 1, ' ', 0)
	if file.Tool != "" {
		fmt.Fprintf(table, "The file is read as an export from %s.\n", file.Tool)
	}
	for _, column := range file.Columns {
		fmt.Fprintf(table, "%q\t-> %s\n", column.Name, column.Field)
	}
	if file.DateOrder != "" {
		fmt.Fprintf(table, "Dates are read as %s.\n", file.DateOrder)
	}
	_ = table.Flush()
}

func (c client) importFile(cmd *cobra.Command, file *transfer.File, run transfer.Import) error {
	stdout := cmd.OutOrStdout()
	stderr := cmd.ErrOrStderr()
	stderrFile, isFile := stderr.(*os.File)
	isTerminal := isFile && term.IsTerminal(int(stderrFile.Fd()))
	bar := progressbar.NewOptions(max(file.Rows, 1), progressbar.OptionSetWriter(stderr), progressbar.OptionShowCount(), progressbar.OptionClearOnFinish(),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetVisibility(isTerminal))
	printRow := func(line int, text string) {
		_ = bar.Clear()
		fmt.Fprintf(stderr, "%s %d: %s\n", file.Unit(), line, text)
	}
	run.Send = func(ctx context.Context, call transfer.Call) (license.Report, error) {
		return c.send(ctx, call, run.DryRun)
	}
	run.Progress = func(rows int) { _ = bar.Add(rows) }
	run.Failed = printRow
	run.Noted = printRow
	totals, err := run.Run(cmd.Context(), file)
	_ = bar.Clear()
	if run.DryRun {
		printPreview(stdout, totals.Preview)
		fmt.Fprintln(stdout, "This was a dry run: nothing was stored.")
	}
	if totals.LeftOut > 0 {
		fmt.Fprintf(stdout, "Renewals and sales without a key: %d left out\n", totals.LeftOut)
	}
	if totals.Plans != (license.Tally{}) {
		printTally(stdout, "Plans", totals.Plans)
	}
	printTally(stdout, "Licenses", totals.Licenses)
	// A skipped row is no error, because its key was retired on purpose.
	switch {
	case err != nil:
		return fmt.Errorf("stopped before the end, and safe to run again: %w", err)
	case totals.Failed() > 0:
		return fmt.Errorf("%d of %d rows failed; correct them, and run it again", totals.Failed(), file.Rows)
	case totals.Differing() > 0:
		return fmt.Errorf("%d of %d rows differ from what is stored; --update applies them", totals.Differing(), file.Rows)
	}
	return nil
}

func printTally(w io.Writer, what string, t license.Tally) {
	fmt.Fprintf(w, "%s: %d created, %d already there%s, %d failed\n", what, t.Created, t.Existing, transfer.OtherOutcomes(t), t.Failed)
}

func printPreview(w io.Writer, p transfer.Preview) {
	if len(p.Samples) == 0 {
		return
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nKEY\tNAME\tSTATUS\tPLAN\tEXPIRES\tSEATS")
	for _, l := range p.Samples {
		fmt.Fprintf(table, "%s\t%.40q\t%s\t%s\t%s\t%s\n", l.Key, l.Name, l.Status, l.Plan, l.Expiry, l.Seats)
	}
	_ = table.Flush()
	fmt.Fprintf(w, "Of all that would be stored: %d without an expiry, %d without a seat limit, %d without a plan\n\n", p.NoExpiry, p.NoSeatLimit, p.NoPlan)
}

func (c client) send(ctx context.Context, call transfer.Call, dryRun bool) (license.Report, error) {
	var answer wire.Envelope[license.Report, struct{}]
	body, err := json.Marshal(call)
	if err != nil {
		return answer.Data, err
	}
	path := fmt.Sprintf("/api/imports?dry_run=%t&update=%t&revive=%t", dryRun, call.Update, call.Revive)
	report, err := c.call(ctx, http.MethodPost, path, body)
	if err != nil {
		return answer.Data, err
	}
	defer report.Close()
	err = json.UnmarshalRead(report, &answer)
	return answer.Data, err
}
