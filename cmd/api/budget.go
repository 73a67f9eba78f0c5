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
			b, table := cfg.Budget(), newTable(cmd)
			row := func(layer string, limit time.Duration, rule string) {
				fmt.Fprintf(table, "%s\t%gs\t%s\n", layer, limit.Round(time.Millisecond).Seconds(), rule)
			}
			row("connect", b.Connect, "PROVIDER_CONNECT_TIMEOUT")
			row("attempt", b.Attempt, "PROVIDER_TIMEOUT")
			row("provider call", b.Call(), "PROVIDER_ATTEMPTS attempts, up to PROVIDER_MAX_WAIT apart")
			row("create", b.Create(), "2 x call: the list, then the POST")
			row("request deadline", b.Request(), "9/8 x create")
			row("write timeout, shutdown drain", b.Drain(), "5/4 x create")
			row("lock", b.Lock(), "3/2 x create")
			row("advice for proxies and clients", b.Advice(), "13/8 x create")
			return table.Flush()
		},
	}
}
