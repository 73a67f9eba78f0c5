package breaker

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"

	"keyward/internal/event"
	"keyward/internal/platform/postgres"
)

// Report writes to the audit trail the breakers that this replica has opened or closed. A breaker
// cannot wait for Postgres when it changes state, so its events are queued and written here. Report
// also stores the replica's troubles. It must not be called concurrently.
func (c *Coordinator) Report(ctx context.Context) error {
	for _, g := range c.groups {
		for e, ok := g.nextEvent(); ok; e, ok = g.nextEvent() {
			err := pgx.BeginFunc(ctx, c.db, func(tx pgx.Tx) error { return record(ctx, tx, e) })
			// A duplicate means that an earlier try committed, and only its reply was lost.
			if err != nil && !postgres.Violates(err, "events_pkey") {
				return err
			}
			g.dropEvent()
		}
		if err := c.reportTroubles(ctx, g); err != nil {
			return err
		}
	}
	return nil
}

// maxConsumersInEvent is the most consumers that the event of an opened breaker lists.
const maxConsumersInEvent = 100

// record writes a breaker's event. If the breaker opened, the event lists the consumers whose calls
// are stopped. The event belongs to no consumer's audit trail, so only admins see that list.
func record(ctx context.Context, tx pgx.Tx, e event.Event) error {
	if e.Type == event.BreakerOpened {
		var c event.Consumer
		rows, _ := tx.Query(ctx, `SELECT id, name, count(*) OVER () FROM consumers WHERE $1 IN (account, provider) ORDER BY name, id LIMIT $2`,
			e.SubjectID, maxConsumersInEvent)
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

// nextEvent returns the oldest event that is not yet in the audit trail.
func (g *Group) nextEvent() (event.Event, bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.pendingEvents) == 0 {
		return event.Event{}, false
	}
	return g.pendingEvents[0], true
}

// dropEvent removes the event that nextEvent returned, once it has been written.
func (g *Group) dropEvent() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.pendingEvents = g.pendingEvents[1:]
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
