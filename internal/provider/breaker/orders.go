package breaker

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"keyward/internal/event"
	"keyward/internal/fault"
	"keyward/internal/platform/postgres"
)

// Hold stops all calls to a provider, on every replica, until Reset.
func (c *Coordinator) Hold(ctx context.Context, provider string) (Status, error) {
	return c.order(ctx, provider, true)
}

// Reset ends a hold and closes the provider's and its accounts' breakers, on
// every replica.
func (c *Coordinator) Reset(ctx context.Context, provider string) (Status, error) {
	return c.order(ctx, provider, false)
}

// order stores a hold or a reset, and applies it on this replica. The other replicas poll for
// orders, so it then waits a little longer than one polling interval.
func (c *Coordinator) order(ctx context.Context, provider string, hold bool) (Status, error) {
	g, err := c.group(provider)
	if err != nil {
		return Status{}, err
	}
	var resets int64
	e := event.Event{Type: event.BreakerReset, SubjectID: provider, Details: event.Details{Provider: provider}}
	if hold {
		e.Type = event.BreakerHeld
	}
	err = pgx.BeginFunc(ctx, c.db, func(tx pgx.Tx) error {
		err := tx.QueryRow(ctx, `
			INSERT INTO breakers AS b (provider, held, resets) VALUES ($1, $2, (NOT $2)::int)
			ON CONFLICT (provider) DO UPDATE SET held = $2, resets = b.resets + excluded.resets
			RETURNING resets`, provider, hold).Scan(&resets)
		if err != nil {
			return err
		}
		return event.Record(ctx, tx, e)
	})
	if err != nil {
		return Status{}, err
	}
	if !hold {
		c.redis.Del(ctx, noticesKey(provider))
	}
	g.applyOrder(hold, resets)
	select {
	case <-time.After(ObeyEvery * 6 / 5):
	case <-ctx.Done():
	}
	return g.Status(), nil
}

// Obey reads admins' holds and resets from Postgres, and applies them on this replica.
func (c *Coordinator) Obey(ctx context.Context) error {
	var (
		provider string
		held     bool
		resets   int64
	)
	_, err := postgres.Read(ctx, c.db.Pool, func(ctx context.Context, db postgres.Querier) (pgconn.CommandTag, error) {
		rows, _ := db.Query(ctx, `SELECT provider, held, resets FROM breakers`)
		return pgx.ForEachRow(rows, []any{&provider, &held, &resets}, func() error {
			if g, err := c.group(provider); err == nil {
				g.applyOrder(held, resets)
			}
			return nil
		})
	})
	return err
}

func (c *Coordinator) group(provider string) (*Group, error) {
	for _, g := range c.groups {
		if g.provider == provider {
			return g, nil
		}
	}
	return nil, fault.New(fault.NotFound, "no outside provider has that name")
}
