package tuning

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/event"
	"keyward/internal/license"
	"keyward/internal/platform/postgres"
	"keyward/internal/provider/breaker"
	"keyward/internal/provider/policy"
)

// PollEvery is how often Poll should run.
const PollEvery = 500 * time.Millisecond

// Account identifies a provider account, and the consumer through which an admin reached it.
// Consumers that share an account share its settings.
type Account struct{ ID, Provider, ConsumerID string }

// AccountOf returns the Account with the given ids. It fails for the built-in provider, which makes
// no outside calls and so has no settings.
func AccountOf(id, provider, consumerID string) (Account, error) {
	if provider == "local" {
		return Account{}, license.ErrOnlyOutside
	}
	return Account{ID: id, Provider: provider, ConsumerID: consumerID}, nil
}

// Settings describes an account's current settings.
type Settings struct {
	// InForce has every field set, from the overrides or else from the defaults.
	InForce   Overrides
	Overrides Overrides
	// Fitted is set if the attempts in force are fewer than the default, so that they fit the call budget.
	Fitted bool
	Held   bool
}

// Store keeps the accounts' settings in Postgres, and a copy of them in memory.
type Store struct {
	db       *postgres.DB
	defaults policy.Account
	// onOrders passes the accounts' holds, resets and breaker settings to the breakers.
	onOrders func(map[string]breaker.Order)

	polling sync.Mutex
	// revisions is the sum of all rows' revisions at the last Poll. It grows whenever a row
	// changes.
	revisions int64
	accounts  atomic.Pointer[map[string]policy.Account]
}

// NewStore returns a store that gives every account the defaults until Poll has run.
func NewStore(db *postgres.DB, defaults policy.Account, onOrders func(map[string]breaker.Order)) *Store {
	s := &Store{db: db, defaults: defaults, onOrders: onOrders}
	s.accounts.Store(&map[string]policy.Account{})
	return s
}

// For returns an account's settings from memory.
func (s *Store) For(account string) policy.Account {
	if a, ok := (*s.accounts.Load())[account]; ok {
		return a
	}
	return s.defaults
}

// Poll reloads the settings of all accounts if any of them has changed.
func (s *Store) Poll(ctx context.Context) error {
	s.polling.Lock()
	defer s.polling.Unlock()
	type row struct {
		Account   string
		Overrides Overrides
		Held      bool
		Resets    int64
		Revisions int64
	}
	found, err := postgres.Read(ctx, s.db.Pool, func(ctx context.Context, db postgres.Querier) ([]row, error) {
		rows, _ := db.Query(ctx, `WITH total AS (SELECT sum(revision)::bigint AS revisions FROM account_settings)
			SELECT account, overrides, held, resets, revisions FROM account_settings, total WHERE revisions > $1`, s.revisions)
		return pgx.CollectRows(rows, pgx.RowToStructByPos[row])
	})
	if err != nil || len(found) == 0 {
		return err
	}
	accounts := map[string]policy.Account{}
	orders := map[string]breaker.Order{}
	for _, r := range found {
		accounts[r.Account] = r.Overrides.applyTo(s.defaults)
		orders[r.Account] = breaker.Order{Settings: accounts[r.Account].Breaker, Held: r.Held, Resets: r.Resets}
	}
	s.revisions = found[0].Revisions
	s.accounts.Store(&accounts)
	s.onOrders(orders)
	return nil
}

// scan reads a row of overrides and held, followed by the columns for more. An account without a
// row has the defaults.
func (s *Store) scan(row pgx.Row, more ...any) (settings Settings, err error) {
	err = row.Scan(append([]any{&settings.Overrides, &settings.Held}, more...)...)
	if errors.Is(err, pgx.ErrNoRows) {
		err = nil
	}
	settings.InForce = fieldsOf(new(settings.Overrides.applyTo(s.defaults)))
	settings.Fitted = settings.Overrides.Attempts == nil && *settings.InForce.Attempts < s.defaults.Budget.Attempts
	return settings, err
}

// Get returns an account's settings.
func (s *Store) Get(ctx context.Context, a Account) (Settings, error) {
	return s.scan(s.db.QueryRow(ctx, `SELECT overrides, held FROM account_settings WHERE account = $1`, a.ID))
}

// Put replaces all of an account's overrides.
func (s *Store) Put(ctx context.Context, a Account, o Overrides) (Settings, error) {
	if err := check(o.applyTo(s.defaults), s.defaults); err != nil {
		return Settings{}, err
	}
	e := event.Event{Type: event.ConsumerUpdated, SubjectID: a.ConsumerID, Details: event.Details{Changed: []string{"provider_settings"}}}
	return s.write(ctx, a, e, `(account, overrides) SELECT $1, $2::json FROM locked ON CONFLICT (account) DO UPDATE SET overrides = $2`, o)
}

// Hold stops all calls for an account if hold is true. Otherwise it lifts the hold and closes the
// account's breaker. It returns once every replica has had time to poll for the change.
func (s *Store) Hold(ctx context.Context, a Account, hold bool) (Settings, error) {
	e := event.Event{Type: event.BreakerReset, SubjectID: a.ID}
	if hold {
		e.Type = event.BreakerHeld
	}
	settings, err := s.write(ctx, a, e, `(account, held, resets) SELECT $1, $2::boolean, (NOT $2)::int FROM locked
		ON CONFLICT (account) DO UPDATE SET held = $2, resets = s.resets + excluded.resets`, hold)
	if err == nil {
		select {
		case <-time.After(PollEvery * 6 / 5):
		case <-ctx.Done():
		}
	}
	return settings, err
}

// audited is an account's overrides as an event shows them.
type audited struct {
	Overrides Overrides `json:"provider_settings"`
}

// write changes an account's row, and records e with the overrides from before and after.
//
// upsert is the part of the INSERT that follows the table's name. It must select from the CTE named
// locked, which makes Postgres lock and read the old row before replacing it.
func (s *Store) write(ctx context.Context, a Account, e event.Event, upsert string, value any) (settings Settings, err error) {
	e.ConsumerID = a.ConsumerID
	e.Details.Provider = a.Provider
	err = pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) (err error) {
		var old Overrides
		settings, err = s.scan(tx.QueryRow(ctx, `
			WITH previous AS (SELECT overrides FROM account_settings WHERE account = $1 FOR UPDATE), locked AS (SELECT count(*) FROM previous)
			INSERT INTO account_settings AS s `+upsert+`, revision = DEFAULT
			RETURNING overrides, held, coalesce((SELECT overrides FROM previous), '{}')`, a.ID, value), &old)
		if err != nil {
			return err
		}
		e.Details.Difference = event.Compare(audited{old}, audited{settings.Overrides})
		return event.Record(ctx, tx, e)
	})
	if err == nil {
		// Apply the change on this replica at once. If that fails, the next regular Poll applies it.
		_ = s.Poll(ctx)
	}
	return settings, err
}
