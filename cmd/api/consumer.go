package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"keyward/internal/app"
	"keyward/internal/consumer"
	"keyward/internal/event"
	"keyward/internal/field"
	"keyward/internal/license/certificate"
	"keyward/internal/web/wire"
)

func consumerCommand(environ []string) *cobra.Command {
	return group("consumer", "Make consumers, and move them between servers", createConsumerCommand(environ), exportConsumerCommand(environ))
}

func createConsumerCommand(environ []string) *cobra.Command {
	var (
		name      string
		from      string
		mailFrom  string
		provider  providerFlags
		abilities []string
		asJSON    bool
	)
	create := &cobra.Command{
		Use:   "create --name NAME | --from FILE",
		Short: "Make a consumer, and print its token",
		Example: "  keyward consumer create --name admin --abilities consumers:manage\n" +
			"  keyward consumer create --name shop --provider keygen --provider-account acme --provider-token-file token.txt\n" +
			"  keyward consumer create --from shop.json",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			flags := cmd.Flags()
			ctx := event.WithActor(cmd.Context(), event.Actor{Type: event.ByCommand})
			in := consumer.Input{
				Name:      field.Optional[string]{Value: name, Set: flags.Changed("name")},
				Abilities: field.Optional[[]string]{Value: abilities, Set: flags.Changed("abilities")},
				MailFrom:  field.Some(mailFrom),
			}
			var c consumer.Consumer
			var token consumer.Issued
			var err error
			switch {
			case flags.Changed("from"):
				c, token, err = createFromFile(ctx, environ, from, in)
			case flags.Changed("name") && provider != (providerFlags{}):
				c, token, err = createOnProvider(ctx, environ, provider, in)
			case flags.Changed("name"):
				err = withConsumers(ctx, environ, func(consumers *consumer.Service) (err error) {
					c, token, err = consumers.Create(ctx, in)
					return err
				})
			default:
				err = errors.New(`flag "name" not set; give --name, or --from for a consumer of another server`)
			}
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(cmd, wire.NewCreatedConsumer(c, token))
			}
			return printToken(cmd, c, token)
		},
	}
	create.Flags().StringVar(&name, "name", "", "a name that no other consumer has (default with --from: the name in the file)")
	create.Flags().StringVar(&from, "from", "", "take the id and signing keys from a `FILE` that keyward consumer export wrote; - is standard input")
	create.Flags().StringSliceVar(&abilities, "abilities", nil,
		"some of "+commaList(consumer.AllAbilities())+" (default: the three for licenses)")
	create.Flags().StringVar(&mailFrom, "mail-from", "", "the `SENDER` of its mail to customers, such as 'Acme <licenses@example.com>' (default: it sends none)")
	create.Flags().StringVar(&provider.name, "provider", "", "one of "+strings.Join(app.OutsideProviders().Names(), ", ")+" (default: the built-in provider)")
	create.Flags().StringVar(&provider.account, "provider-account", "", "the account's id or slug, for a provider that needs one besides the token")
	create.Flags().StringVar(&provider.tokenFile, "provider-token-file", "", "a `FILE` that holds the provider's token; - is standard input")
	for _, flag := range []string{"provider", "provider-account", "provider-token-file"} {
		create.MarkFlagsMutuallyExclusive("from", flag)
	}
	create.Flags().BoolVar(&asJSON, "json", false, "print what POST /api/consumers answers")
	return create
}

// providerFlags choose an account. The token comes from a file, because other users can read a command line.
type providerFlags struct{ name, account, tokenFile string }

// maxTokenFile leaves room for the longest token and any white space around it.
const maxTokenFile = 16 << 10

func (f providerFlags) readToken() (string, error) {
	if f.tokenFile == "" {
		return "", nil
	}
	file := os.Stdin
	if f.tokenFile != "-" {
		var err error
		file, err = os.Open(f.tokenFile)
		if err != nil {
			return "", err
		}
		defer file.Close()
	}
	token, err := io.ReadAll(io.LimitReader(file, maxTokenFile))
	return string(token), err
}

func createOnProvider(ctx context.Context, environ []string, flags providerFlags, in consumer.Input) (c consumer.Consumer, token consumer.Issued, err error) {
	providerToken, err := flags.readToken()
	if err != nil {
		return c, token, err
	}
	in.Provider = field.Some(consumer.ProviderInput{Name: flags.name, Token: providerToken, Account: flags.account})
	err = withSigner(ctx, environ, func(consumers *consumer.Service, _ *certificate.Signer) (err error) {
		c, token, err = consumers.Create(ctx, in)
		return err
	})
	return c, token, err
}

func createFromFile(ctx context.Context, environ []string, path string, in consumer.Input) (c consumer.Consumer, token consumer.Issued, err error) {
	file := os.Stdin
	if path != "-" {
		file, err = os.Open(path)
		if err != nil {
			return c, token, err
		}
		defer file.Close()
	}
	identity, err := certificate.ReadIdentity(file)
	if err != nil {
		return c, token, fmt.Errorf("%s: %w", file.Name(), err)
	}
	in.Name = field.Some(in.Name.Or(identity.Name))
	err = withSigner(ctx, environ, func(consumers *consumer.Service, signer *certificate.Signer) (err error) {
		c, token, err = signer.Import(ctx, consumers, identity, in)
		return err
	})
	return c, token, err
}

func exportConsumerCommand(environ []string) *cobra.Command {
	var (
		name  string
		force bool
	)
	export := &cobra.Command{
		Use:     "export --consumer NAME",
		Short:   "Print a consumer's id and private signing keys, for `consumer create --from` on another server",
		Example: "  (umask 077; keyward consumer export --consumer shop >shop.json)",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := event.WithActor(cmd.Context(), event.Actor{Type: event.ByCommand})
			return withSigner(ctx, environ, func(consumers *consumer.Service, signer *certificate.Signer) error {
				c, err := consumers.Named(ctx, name)
				if err != nil {
					return err
				}
				identity, err := signer.Export(ctx, c, force)
				if err != nil {
					return err
				}
				file, err := json.Marshal(identity, jsontext.WithIndent("  "))
				if err != nil {
					return err
				}
				cmd.PrintErrln("The output has private keys. Whoever reads it can forge this consumer's certificates.")
				_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s\n", file)
				return err
			})
		},
	}
	export.Flags().StringVar(&name, "consumer", "", "the consumer's name or id")
	export.Flags().BoolVar(&force, "force", false, "withdraw shared keys from the consumers that have no license and no plan")
	cobra.CheckErr(export.MarkFlagRequired("consumer"))
	return export
}
