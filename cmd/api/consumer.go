package main

import (
	"github.com/spf13/cobra"

	"keyward/internal/consumer"
	"keyward/internal/event"
	"keyward/internal/field"
	"keyward/internal/web/wire"
)

func consumerCommand(environ []string) *cobra.Command {
	var (
		name      string
		abilities []string
		asJSON    bool
	)
	create := &cobra.Command{
		Use:     "create --name NAME",
		Short:   "Make a consumer on the built-in provider, and print its token",
		Example: "  keyward consumer create --name admin --abilities consumers:manage",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return withConsumers(cmd.Context(), environ, func(consumers *consumer.Service) error {
				c, token, err := consumers.Create(event.WithActor(cmd.Context(), event.Actor{Type: event.ByCommand}), consumer.Input{
					Name:      field.Some(name),
					Abilities: field.Optional[[]string]{Value: abilities, Set: cmd.Flags().Changed("abilities")},
				})
				if err != nil {
					return err
				}
				if asJSON {
					return printJSON(cmd, wire.NewCreatedConsumer(c, token))
				}
				return printToken(cmd, c, token)
			})
		},
	}
	create.Flags().StringVar(&name, "name", "", "a name that no other consumer has")
	create.Flags().StringSliceVar(&abilities, "abilities", nil,
		"some of "+commaList(consumer.AllAbilities())+" (default: the three for licenses)")
	create.Flags().BoolVar(&asJSON, "json", false, "print what POST /api/consumers answers")
	cobra.CheckErr(create.MarkFlagRequired("name"))
	return group("consumer", "Make consumers", create)
}
