// Command api is the keyward binary: the server, and the commands that operate it.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

func main() {
	slog.SetDefault(newLogger(os.Stderr))
	tuneGarbageCollector()
	os.Exit(run(untilSignal(), os.Args[1:], os.Environ(), os.Stdout, os.Stderr))
}

// run executes one command line, and returns its exit status.
func run(ctx context.Context, args, environ []string, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:           "keyward",
		Short:         "Keyward is a license API",
		Long:          "Keyward is a license API. Settings come from the environment; `keyward dev` needs none.",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(
		serveCommand(environ),
		devCommand(environ),
		migrateCommand(environ),
		consumerCommand(environ),
		tokenCommand(environ),
		importCommand(environ),
		exportCommand(environ),
		keysCommand(environ),
		budgetCommand(environ),
		healthCommand(environ),
		versionCommand(),
	)
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, context.Canceled):
		err = errors.New("interrupted")
	}
	fmt.Fprintf(stderr, "%s: %v\n", cmd.CommandPath(), err)
	return 1
}

// group returns a command that only holds subcommands. Cobra would exit with 0 for a bare `keyward
// migrate`, which a script would take for success, so the group itself fails.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use:   name,
		Short: short,
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return fmt.Errorf("name a command\n\n%s", cmd.UsageString())
		},
	}
	cmd.AddCommand(commands...)
	return cmd
}

// untilSignal returns a context that ends at the first SIGINT or SIGTERM. A second signal ends the
// process.
func untilSignal() context.Context {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		<-signals
		cancel()
		<-signals
		slog.Warn("second signal: exiting without draining")
		os.Exit(1)
	}()
	return ctx
}

func newLogger(w io.Writer) *slog.Logger { return slog.New(slog.NewJSONHandler(w, nil)) }
