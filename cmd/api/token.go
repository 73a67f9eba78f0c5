package main

import (
	"github.com/spf13/cobra"

	"keyward/internal/consumer"
	"keyward/internal/event"
	"keyward/internal/field"
	"keyward/internal/web/wire"
)

func tokenCommand(environ []string) *cobra.Command {
	var (
		owner     string
		abilities []string
		asJSON    bool
	)
	create := &cobra.Command{
		Use:     "create --consumer NAME",
		Short:   "Make a token for a consumer: the way back in when the last admin token is lost",
		Example: "  keyward token create --consumer admin --abilities consumers:manage",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return withConsumers(cmd.Context(), environ, func(consumers *consumer.Service) error {
				c, err := consumers.Named(cmd.Context(), owner)
				if err != nil {
					return err
				}
				token, err := consumers.Issue(event.WithActor(cmd.Context(), event.Actor{Type: event.ByCommand}), c.ID, consumer.TokenInput{
					Abilities: field.Optional[[]string]{Value: abilities, Set: cmd.Flags().Changed("abilities")},
				})
				if err != nil {
					return err
				}
				if !c.Active {
					cmd.PrintErrln("This consumer is locked out, so the token will not work until an admin lets it back in.",
						"`keyward consumer create` makes a new admin.")
				}
				if asJSON {
					return printJSON(cmd, wire.NewIssuedToken(token))
				}
				return printToken(cmd, c, token)
			})
		},
	}
	create.Flags().StringVar(&owner, "consumer", "", "the consumer's name or id")
	create.Flags().StringSliceVar(&abilities, "abilities", nil,
		"some of "+commaList(consumer.AllAbilities())+" (default: the consumer's)")
	create.Flags().BoolVar(&asJSON, "json", false, "print what POST /api/consumers/{id}/tokens answers")
	cobra.CheckErr(create.MarkFlagRequired("consumer"))
	return group("token", "Make tokens", create)
}
