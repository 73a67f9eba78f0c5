package consumer

import (
	"context"
	"strconv"

	"github.com/jackc/pgx/v5"

	"keyward/internal/event"
	"keyward/internal/fault"
	"keyward/internal/field"
)

// Version changes with every update.
func (c Consumer) Version() string { return strconv.FormatInt(c.Revision, 10) }

// Update replaces the fields that were sent. An ability that it removes is also taken from every token.
func (s *Service) Update(ctx context.Context, id string, in Input) (Consumer, error) {
	var c Consumer
	err := s.change(ctx, id, func(ctx context.Context, tx pgx.Tx, old Consumer) (err error) {
		if err := in.IfMatch.Check(old.Version); err != nil {
			return err
		}
		if c, err = s.apply(old, in); err != nil {
			return err
		}
		if c.Account.Provider != old.Account.Provider || c.Account.Name != old.Account.Name {
			if err := checkUnused(ctx, tx, id); err != nil {
				return err
			}
		}
		if err := narrowTokens(ctx, tx, id, old.Abilities.without(c.Abilities)); err != nil {
			return err
		}
		c, err = scan(tx.QueryRow(ctx, `
			-- A new provider token makes a new account. It inherits the old account's settings,
			-- unless another consumer already uses the new account.
			WITH kept AS (
				INSERT INTO account_settings (account, overrides, held) SELECT $4, overrides, held
				FROM account_settings JOIN consumers USING (account) WHERE id = $1 AND provider = $3
					AND NOT EXISTS (SELECT FROM consumers WHERE account = $4 AND provider <> 'local') ON CONFLICT DO NOTHING)
			UPDATE consumers c SET name = $2, provider = $3, account = $4, credential = $5, abilities = $6,
				rate_limit_per_minute = $7, active = $8, max_licenses = $9, cap_reached_at = CASE WHEN max_licenses = $9 THEN cap_reached_at END,
				mail_from = $10, provider_account = $11, let_in_at = CASE WHEN $8 AND NOT active THEN now() ELSE let_in_at END,
				revision = revision + 1, updated_at = now()
			WHERE id = $1 RETURNING `+columns,
			id, c.Name, c.Account.Provider, c.Account.ID, c.Account.sealed, c.Abilities, c.RateLimit, c.Active, c.MaxLicenses, c.MailFrom, c.Account.Name))
		if err != nil {
			return err
		}
		e := c.event(event.ConsumerUpdated)
		e.Details.Difference = event.Compare(old.audited(), c.audited())
		e.Details.Changed = e.Details.Fields()
		if len(e.Details.Changed) == 0 {
			return nil
		}
		return event.Record(ctx, tx, e)
	})
	return c, err
}

// Preview returns c as Update would leave it, and stores nothing.
func (s *Service) Preview(c Consumer, in Input) (Consumer, error) {
	if err := in.IfMatch.Check(c.Version); err != nil {
		return Consumer{}, err
	}
	return s.apply(c, in)
}

// Delete removes a consumer and its tokens.
func (s *Service) Delete(ctx context.Context, id string, ifMatch field.Precondition) error {
	return s.change(ctx, id, func(ctx context.Context, tx pgx.Tx, c Consumer) error {
		if err := ifMatch.Check(c.Version); err != nil {
			return err
		}
		if err := checkUnused(ctx, tx, id); err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, `DELETE FROM consumers WHERE id = $1`, id); err != nil {
			return err
		}
		return event.Record(ctx, tx, c.event(event.ConsumerDeleted))
	})
}

// change runs edit while the consumer's row is locked. The lock blocks every insert that refers to
// the consumer. So no license or operation appears while edit runs, and no new token is missed
// when the replicas are told of the change.
func (s *Service) change(ctx context.Context, id string, edit func(context.Context, pgx.Tx, Consumer) error) error {
	return s.commit(ctx, func(ctx context.Context, tx pgx.Tx) (tokens affected, err error) {
		c, err := scan(tx.QueryRow(ctx, `SELECT `+columns+` FROM consumers c WHERE id = $1 FOR UPDATE`, id))
		if err != nil {
			return tokens, err
		}
		rows, _ := tx.Query(ctx, `SELECT hash FROM tokens WHERE consumer_id = $1`, id)
		tokens.changed, err = pgx.CollectRows(rows, scanHash)
		if err != nil {
			return tokens, err
		}
		if !c.Active {
			// The edit may let the consumer in, and its refused requests have made its tokens look like guesses.
			tokens.issued = tokens.changed
		}
		return tokens, edit(ctx, tx, c)
	})
}

// checkUnused fails if the consumer has licenses or operations that nobody could reach once it is
// deleted, or moves to another provider or to an account of another name.
func checkUnused(ctx context.Context, tx pgx.Tx, id string) error {
	var licenses, operations bool
	err := tx.QueryRow(ctx, `SELECT
		EXISTS (SELECT FROM licenses WHERE consumer_id = $1),
		EXISTS (SELECT FROM operations WHERE consumer_id = $1 AND finished_at IS NULL)`, id).Scan(&licenses, &operations)
	switch {
	case licenses:
		return fault.New(fault.ConsumerInUse, "the consumer still has local licenses; delete them first, or lock it out with active: false")
	case operations:
		return fault.New(fault.ConsumerInUse, "the consumer has unresolved operations; wait for them, or cancel or settle them")
	}
	return err
}
