package dev

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"keyward/internal/app"
	"keyward/internal/consumer"
	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/idempotency"
	"keyward/internal/idempotency/keystore"
	"keyward/internal/license"
	"keyward/internal/platform/postgres"
	"keyward/internal/provider/local"
	"keyward/internal/provider/statamic"
)

// simulatorCredential is made up: the simulator takes any token as an account.
const simulatorCredential = "keyward-dev-simulator"

// seed creates the consumers and a token for each, where they are missing. The first run also
// adds two plans.
func (s *Stack) seed(ctx context.Context) error {
	cfg := s.Config
	f := &s.env
	db, err := postgres.Open(ctx, cfg.DatabaseURL, cfg.Waits.Postgres)
	if err != nil {
		return err
	}
	defer db.Close()
	consumers := consumer.NewService(db, cfg.Keys, app.OutsideProviders(), consumer.Unannounced{})

	first := f.localToken == ""
	for _, want := range []struct {
		token *string
		consumer.Input
	}{
		{&f.adminToken, consumer.Input{
			Name:      field.Some("admin"),
			Abilities: field.Some([]string{string(consumer.ManageConsumers)}),
		}},
		{&f.localToken, consumer.Input{Name: field.Some("local")}},
		{&f.simulatorToken, consumer.Input{
			Name:     field.Some("simulator"),
			Provider: field.Some(consumer.ProviderInput{Name: statamic.Name, Token: simulatorCredential}),
		}},
	} {
		token, err := ensureToken(ctx, consumers, consumer.NewGrants(db), *want.token, want.Input)
		if err != nil {
			return fmt.Errorf("seed the consumer %q: %w", want.Name.Value, err)
		}
		*want.token = token
	}
	if s.simulatesKeygen {
		token, err := ensureToken(ctx, consumers, consumer.NewGrants(db), f.keygenToken, keygenConsumer)
		if err != nil {
			return fmt.Errorf("seed the Keygen consumer: %w", err)
		}
		f.keygenToken = token
	}
	adminToken, err := ensureAdmin(ctx, consumers, consumer.NewGrants(db), f.adminToken)
	if err != nil {
		return fmt.Errorf("let the admin back in: %w", err)
	}
	f.adminToken = adminToken
	return s.seedLicenses(ctx, db, first)
}

func (s *Stack) seedLicenses(ctx context.Context, db *postgres.DB, first bool) error {
	vendor, err := consumer.NewGrants(db).Get(ctx, consumer.HashOf(s.env.localToken))
	if err != nil {
		return err
	}
	id := vendor.Consumer.ID
	s.env.consumerID = id
	if vendor.Consumer.Account.Provider != consumer.Local {
		return nil
	}
	if err := s.seedSender(ctx, db, vendor.Consumer); err != nil {
		return err
	}
	licenses := license.Service{Provider: local.New(db, id), Keys: keystore.New(db, nil)}
	if first {
		if err := seedPlans(ctx, licenses, id); err != nil {
			return err
		}
	}
	if !s.demo {
		return nil
	}
	if err := seedVendor(ctx, licenses, idempotency.Request{ConsumerID: id}); err != nil {
		return err
	}
	if s.sim == nil {
		return nil
	}
	platform, err := consumer.NewGrants(db).Get(ctx, consumer.HashOf(s.env.simulatorToken))
	if err != nil {
		return err
	}
	return seedPlatform(ctx, db, s.sim, platform.Consumer.ID)
}

func seedPlans(ctx context.Context, licenses license.Service, consumerID string) error {
	for _, plan := range []license.PlanChange{
		{
			Code: field.Some("demo-trial"), Name: field.Some("Demo trial"), Duration: field.Some[license.Period]("P14D"), Trial: field.Some(true),
		},
		{
			Code: field.Some("demo-yearly"), Name: field.Some("Demo yearly"), Duration: field.Some[license.Period]("P1Y"),
			Grace: field.Some[license.Period]("P7D"), MaxActivations: field.Some(new(3)),
		},
	} {
		plan.Product = field.Some("demo")
		plan.Entitlements = field.Some(license.Entitlements{"export": jsontext.Value("true")})
		if _, err := licenses.CreatePlan(ctx, idempotency.Request{ConsumerID: consumerID}, plan); err != nil && !fault.Is(err, fault.CodeTaken) {
			return fmt.Errorf("seed the plan %q: %w", plan.Code.Value, err)
		}
	}
	return nil
}

// ensureToken returns the saved token if it still exists, and otherwise issues a new token. It keeps
// any other change that an admin made to the consumer.
func ensureToken(ctx context.Context, consumers *consumer.Service, grants consumer.Grants, saved string, in consumer.Input) (string, error) {
	if _, err := grants.Get(ctx, consumer.HashOf(saved)); !errors.Is(err, consumer.ErrUnknownToken) {
		return saved, err
	}
	var token consumer.Issued
	c, err := consumers.Named(ctx, in.Name.Value)
	switch {
	case errors.Is(err, consumer.ErrNotFound):
		_, token, err = consumers.Create(ctx, in)
	case err == nil:
		token, err = consumers.Issue(ctx, c.ID, consumer.TokenInput{})
	}
	return token.Secret, err
}

// ensureAdmin returns a token that can manage consumers. The admin is the only way in, so it is
// reactivated and given that ability again if it has lost either.
func ensureAdmin(ctx context.Context, consumers *consumer.Service, grants consumer.Grants, token string) (string, error) {
	g, err := grants.Get(ctx, consumer.HashOf(token))
	if err != nil || (g.Check(time.Now()) == nil && g.Token.Abilities.Has(consumer.ManageConsumers)) {
		return token, err
	}
	abilities := append(g.Consumer.Abilities.Names(), string(consumer.ManageConsumers))
	if _, err := consumers.Update(ctx, g.Consumer.ID, consumer.Input{Active: field.Some(true), Abilities: field.Some(abilities)}); err != nil {
		return "", err
	}
	issued, err := consumers.Issue(ctx, g.Consumer.ID, consumer.TokenInput{})
	return issued.Secret, err
}
