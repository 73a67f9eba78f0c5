package breaker

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"

	"keyward/internal/event"
	"keyward/internal/platform/postgres"
)

// Report adds to the audit trail the breakers that this replica has opened or
// closed. They cannot wait for Postgres, so their events follow them. It also
// shares the replica's troubles. Only one Report may run at a time.
func (c *Coordinator) Report(ctx context.Context) error {
	for _, g := range c.groups {
		for e, ok := g.nextDecided(0); ok; e, ok = g.nextDecided(1) {
			err := pgx.BeginFunc(ctx, c.db, func(tx pgx.Tx) error { return record(ctx, tx, e) })
			// A duplicate means that an earlier try committed, and only its reply was lost.
			if err != nil && !postgres.Violates(err, "events_pkey") {
				return err
			}
		}
		if err := c.reportTroubles(ctx, g); err != nil {
			return err
		}
	}
	return nil
}

// maxNamed bounds the consumers that an opening names.
const maxNamed = 100

// record gives an opening the consumers whose calls it stops. The event is in
// no consumer's trail, so only admins learn who they are.
func record(ctx context.Context, tx pgx.Tx, e event.Event) error {
	if e.Type == event.BreakerOpened {
		var c event.Consumer
		rows, _ := tx.Query(ctx, `SELECT id, name, count(*) OVER () FROM consumers WHERE $1 IN (account, provider) ORDER BY name, id LIMIT $2`,
			e.SubjectID, maxNamed)
		_, err := pgx.ForEachRow(rows, []any{&c.ID, &c.Name, &e.Details.ConsumerCount}, func() error {
			e.Details.Consumers = append(e.Details.Consumers, c)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return event.Record(ctx, tx, e)
}

// nextDecided forgets the changes that were reported, and returns the next.
func (g *Group) nextDecided(reported int) (event.Event, bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.decided = g.decided[reported:]; len(g.decided) == 0 {
		return event.Event{}, false
	}
	return g.decided[0], true
}

func (c Change) event(cause event.Cause) event.Event {
	e := event.Event{ID: event.NewID(), Type: event.BreakerOpened, SubjectID: cmp.Or(c.Account, c.Provider), Details: event.Details{Provider: c.Provider}}
	if c.To == Closed {
		e.Type = event.BreakerClosed
	} else {
		e.Details.Cause = cause
	}
	return e
}
