package consumer

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"keyward/internal/event"
	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/platform/postgres"
	"keyward/internal/platform/secret"
)

// Credentials is where provider tokens are stored.
var Credentials = secret.Column{Table: "consumers", Name: "credential"}

// Store keeps consumers and their tokens in Postgres.
type Store struct {
	db      *pgxpool.Pool
	keys    secret.Keyring
	outside []string
}

// NewStore returns a store that accepts Local and the named outside providers.
func NewStore(db *pgxpool.Pool, keys secret.Keyring, outside []string) *Store {
	return &Store{db: db, keys: keys, outside: outside}
}

const columns = `c.id, c.name, c.provider, c.account, c.credential, c.abilities,
	c.rate_limit_per_minute, c.active, c.revision, c.created_at, c.updated_at`

func (c *Consumer) fields() []any {
	return []any{
		&c.ID, &c.Name, &c.Account.Provider, &c.Account.ID, &c.Account.sealed, &c.Abilities,
		&c.RateLimit, &c.Active, &c.Revision, &c.CreatedAt, &c.UpdatedAt,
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
func (s *Store) Create(ctx context.Context, in Input) (Consumer, Issued, error) {
	c := Defaults()
	c.ID = field.NewID("con_")
	c.Account = localAccount(c.ID)
	c, err := s.apply(c, in)
	if err != nil {
		return Consumer{}, Issued{}, err
	}
	var token Issued
	err = pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		c, err = scan(tx.QueryRow(ctx, `
			INSERT INTO consumers AS c (id, name, provider, account, credential, abilities, rate_limit_per_minute, active)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8) RETURNING `+columns,
			c.ID, c.Name, c.Account.Provider, c.Account.ID, c.Account.sealed, c.Abilities, c.RateLimit, c.Active))
		if err == nil {
			err = event.Record(ctx, tx, c.event(event.ConsumerCreated))
		}
		if err != nil {
			return err
		}
		token, err = issue(ctx, tx, c.ID, TokenInput{})
		return err
	})
	return c, token, err
}

// Get returns the consumer with the given id.
func (s *Store) Get(ctx context.Context, id string) (Consumer, error) {
	return scan(s.db.QueryRow(ctx, `SELECT `+columns+` FROM consumers c WHERE id = $1`, id))
}

// Named returns the consumer with the given name or, failing that, id.
func (s *Store) Named(ctx context.Context, name string) (Consumer, error) {
	return scan(s.db.QueryRow(ctx, `SELECT `+columns+` FROM consumers c
		WHERE name = $1 OR id = $1 ORDER BY name = $1 DESC LIMIT 1`, field.Trim(name)))
}

// List returns a page of consumers, oldest first, and the number of all.
func (s *Store) List(ctx context.Context, offset, limit int) ([]Consumer, int, error) {
	var total int
	if err := s.db.QueryRow(ctx, `SELECT count(*) FROM consumers`).Scan(&total); err != nil {
		return nil, 0, err
	}
	page, err := s.find(ctx, `ORDER BY created_at, id OFFSET $1 LIMIT $2`, offset, limit)
	return page, total, err
}

// OnAccounts returns the consumers that use any of the accounts.
func (s *Store) OnAccounts(ctx context.Context, accounts []string) ([]Consumer, error) {
	return s.find(ctx, `WHERE account = ANY($1) ORDER BY name`, accounts)
}

// WithIDs returns those of the consumers that exist.
func (s *Store) WithIDs(ctx context.Context, ids []string) ([]Consumer, error) {
	return s.find(ctx, `WHERE id = ANY($1)`, ids)
}

func (s *Store) find(ctx context.Context, clauses string, args ...any) ([]Consumer, error) {
	rows, _ := s.db.Query(ctx, `SELECT `+columns+` FROM consumers c `+clauses, args...)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (Consumer, error) { return scan(row) })
}

// Credential decrypts the consumer's provider token.
func (s *Store) Credential(c Consumer) (string, error) {
	plain, err := s.keys.Open(c.ID, c.Account.sealed)
	if err != nil {
		return "", fault.New(fault.ProviderAuthFailed, "the stored provider token is unusable: %s", err)
	}
	return string(plain), nil
}
