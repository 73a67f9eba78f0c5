package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"keyward/internal/app/config"
)

func budgetCommand(environ []string) *cobra.Command {
	return &cobra.Command{
		Use:   "budget",
		Short: "Print the time budget for the current settings",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := config.Load(environ)
			if err != nil {
				return err
			}
			b := cfg.Budget()
			table := newTable(cmd)
			row := func(layer string, limit time.Duration, rule string) {
				fmt.Fprintf(table, "%s\t%gs\t%s\n", layer, limit.Round(time.Millisecond).Seconds(), rule)
			}
			row("connect", b.Connect, "PROVIDER_CONNECT_TIMEOUT")
			row("attempt", b.Attempt, "PROVIDER_TIMEOUT")
			row("provider call", b.Call(), "PROVIDER_ATTEMPTS attempts, up to PROVIDER_MAX_WAIT apart")
			row("create", b.Create(), "3 x call: the list, twice if it has pages, then the POST")
			row("request deadline", b.Request(), "create + call/4")
			row("write timeout, shutdown drain", b.Drain(), "create + call/2")
			row("lock", b.Lock(), "create + call: an idempotency lock in Redis, and an operation's lease")
			row("advice for proxies and clients", b.Advice(), "lock + call/4")
			return table.Flush()
		},
	}
}
