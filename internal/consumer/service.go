package consumer

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"keyward/internal/event"
	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/platform/postgres"
	"keyward/internal/platform/secret"
)

// Credentials is where provider tokens are stored.
var Credentials = secret.Column{Table: "consumers", Name: "credential"}

// TokenCache stands for the replicas' cached copies of tokens. It must be told of every change.
type TokenCache interface {
	// Issued says that the tokens are real, and no guesses.
	Issued(ctx context.Context, tokens ...Hash)
	// Changed returns once no replica will accept its copy of the tokens.
	Changed(ctx context.Context, tokens ...Hash)
}

// Unannounced is the TokenCache of a process without Redis, such as a command.
// Replicas notice its changes at their next recheck.
type Unannounced struct{}

// Issued implements TokenCache.
func (Unannounced) Issued(context.Context, ...Hash) {}

// Changed implements TokenCache.
func (Unannounced) Changed(context.Context, ...Hash) {}

// Service is the use cases of consumers and their tokens. When one of its
// changes returns, it holds on every replica.
type Service struct {
	db      *postgres.DB
	keys    secret.Keyring
	outside Providers
	cache   TokenCache
}

// NewService returns a service that accepts Local and the given outside providers.
func NewService(db *postgres.DB, keys secret.Keyring, outside Providers, cache TokenCache) *Service {
	return &Service{db: db, keys: keys, outside: outside, cache: cache}
}

// affected lists the tokens that a write has issued, and those whose cached copies it has
// outdated.
type affected struct{ issued, changed []Hash }

// commit runs a write in a transaction, and then tells the replicas which tokens it affected.
// Every write goes through commit. It carries on if the admin hangs up, so that a committed change
// is always announced.
func (s *Service) commit(ctx context.Context, write func(context.Context, pgx.Tx) (affected, error)) error {
	var tokens affected
	detached := context.WithoutCancel(ctx)
	err := pgx.BeginFunc(detached, s.db, func(tx pgx.Tx) (err error) {
		if tokens, err = write(detached, tx); err == nil && len(tokens.changed) > 0 {
			err = checkAdminLeft(detached, tx)
		}
		return err
	})
	if err != nil && !postgres.InDoubt(err) { // a commit in doubt may have revoked a token
		return err
	}
	s.cache.Issued(ctx, tokens.issued...)
	if len(tokens.changed) > 0 {
		s.cache.Changed(ctx, tokens.changed...)
	}
	return err
}

const columns = `c.id, c.name, c.provider, c.account, c.provider_account, c.credential, c.abilities,
	c.rate_limit_per_minute, c.max_licenses, c.mail_from, c.active, c.let_in_at, c.revision, c.created_at, c.updated_at`

func (c *Consumer) fields() []any {
	return []any{
		&c.ID, &c.Name, &c.Account.Provider, &c.Account.ID, &c.Account.Name, &c.Account.sealed, &c.Abilities,
		&c.RateLimit, &c.MaxLicenses, &c.MailFrom, &c.Active, &c.LetInAt, &c.Revision, &c.CreatedAt, &c.UpdatedAt,
	}
}

func scan(row pgx.Row) (Consumer, error) {
	var c Consumer
	switch err := row.Scan(c.fields()...); {
	case errors.Is(err, pgx.ErrNoRows):
		return c, ErrNotFound
	case postgres.Violates(err, "consumers_name_unique"):
		return c, fault.New(fault.NameTaken, "another consumer has that name")
	default:
		return c, err
	}
}

// Create makes a consumer and its first token.
func (s *Service) Create(ctx context.Context, in Input) (Consumer, Issued, error) {
	return s.CreateAs(ctx, field.NewID("con_"), in, func(context.Context, pgx.Tx) error { return nil })
}

// CreateAs is Create for a consumer that brings its id from another server. It calls store in the same
// transaction, to add whatever else the consumer brings.
func (s *Service) CreateAs(ctx context.Context, id string, in Input, store func(context.Context, pgx.Tx) error) (Consumer, Issued, error) {
	c := Defaults()
	c.ID = id
	c.Account = localAccount(c.ID)
	c, err := s.apply(c, in)
	if err != nil {
		return Consumer{}, Issued{}, err
	}
	var token Issued
	err = s.commit(ctx, func(ctx context.Context, tx pgx.Tx) (affected, error) {
		c, err = scan(tx.QueryRow(ctx, `
			INSERT INTO consumers AS c (id, name, provider, account, credential, abilities, rate_limit_per_minute, active, max_licenses, mail_from, provider_account)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11) RETURNING `+columns,
			c.ID, c.Name, c.Account.Provider, c.Account.ID, c.Account.sealed, c.Abilities, c.RateLimit, c.Active, c.MaxLicenses, c.MailFrom, c.Account.Name))
		if postgres.Violates(err, "consumers_pkey") {
			err = fault.New(fault.NameTaken, "this server already has the consumer %s", id)
		}
		if err == nil {
			err = store(ctx, tx)
		}
		if err == nil {
			err = event.Record(ctx, tx, c.event(event.ConsumerCreated))
		}
		if err == nil {
			token, err = issue(ctx, tx, c.ID, TokenInput{})
		}
		return token.affected(), err
	})
	return c, token, err
}

// Get returns the consumer with the given id.
func (s *Service) Get(ctx context.Context, id string) (Consumer, error) {
	return scan(s.db.QueryRow(ctx, `SELECT `+columns+` FROM consumers c WHERE id = $1`, id))
}

// Named returns the consumer with the given name or, failing that, id.
func (s *Service) Named(ctx context.Context, name string) (Consumer, error) {
	return scan(s.db.QueryRow(ctx, `SELECT `+columns+` FROM consumers c
		WHERE name = $1 OR id = $1 ORDER BY name = $1 DESC LIMIT 1`, field.Trim(name)))
}

// List returns a page of consumers, oldest first, and the number of all.
func (s *Service) List(ctx context.Context, offset, limit int) ([]Consumer, int, error) {
	var total int
	if err := s.db.QueryRow(ctx, `SELECT count(*) FROM consumers`).Scan(&total); err != nil {
		return nil, 0, err
	}
	// The subquery skips the earlier pages in the index, without reading their rows.
	page, err := s.find(ctx, `WHERE id = ANY(ARRAY(SELECT id FROM consumers ORDER BY created_at, id OFFSET $1 LIMIT $2))
		ORDER BY created_at, id`, offset, limit)
	return page, total, err
}

// OnAccounts returns the consumers that use any of the accounts.
func (s *Service) OnAccounts(ctx context.Context, accounts []string) ([]Consumer, error) {
	return s.find(ctx, `WHERE account = ANY($1) ORDER BY name`, accounts)
}

// OnAccountsOrProviders returns the consumers that have one of the accounts, or one of the providers.
func (s *Service) OnAccountsOrProviders(ctx context.Context, accounts, providers []string) ([]Consumer, error) {
	return s.find(ctx, `WHERE account = ANY($1) OR provider = ANY($2) ORDER BY name`, accounts, providers)
}

// WithIDs returns those of the consumers that exist.
func (s *Service) WithIDs(ctx context.Context, ids []string) ([]Consumer, error) {
	return s.find(ctx, `WHERE id = ANY($1)`, ids)
}

func (s *Service) find(ctx context.Context, clauses string, args ...any) ([]Consumer, error) {
	rows, _ := s.db.Query(ctx, `SELECT `+columns+` FROM consumers c `+clauses, args...)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (Consumer, error) { return scan(row) })
}
