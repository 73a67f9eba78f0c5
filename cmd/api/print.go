package main

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"keyward/internal/consumer"
	"keyward/internal/web/wire"
)

// newTable aligns tab-separated cells. Nothing is printed until Flush.
func newTable(cmd *cobra.Command) *tabwriter.Writer {
	return tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
}

func printToken(cmd *cobra.Command, c consumer.Consumer, t consumer.Issued) error {
	table := newTable(cmd)
	fmt.Fprintf(table, "Consumer\t%s (%s)\n", c.Name, c.ID)
	if c.Account.Provider != consumer.Local {
		fmt.Fprintf(table, "Provider\t%s\n", strings.TrimSpace(c.Account.Provider+" "+c.Account.Name))
	}
	fmt.Fprintf(table, "Abilities\t%s\n", commaList(t.Abilities))
	fmt.Fprintf(table, "Token\t%s\n", t.Secret)
	fmt.Fprintln(table, "\nKeep the token: it cannot be shown again.")
	return table.Flush()
}

func commaList(abilities consumer.Abilities) string { return strings.Join(abilities.Names(), ",") }

// printJSON prints what the API would answer.
func printJSON[Data any](cmd *cobra.Command, data Data) error {
	body, err := wire.Encode(wire.Bare(data))
	if err != nil {
		return err
	}
	_, err = cmd.OutOrStdout().Write(body)
	return err
}
