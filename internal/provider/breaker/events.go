package breaker

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"

	"keyward/internal/event"
	"keyward/internal/platform/postgres"
)

// Report adds to the audit trail the breakers that this replica has opened or
// closed. They cannot wait for Postgres, so their events follow them. Only one
// Report may run at a time.
func (b *Board) Report(ctx context.Context) error {
	for _, p := range b.panels {
		for e, ok := p.nextDecided(0); ok; e, ok = p.nextDecided(1) {
			err := pgx.BeginFunc(ctx, b.db, func(tx pgx.Tx) error { return event.Record(ctx, tx, e) })
			// A duplicate means that an earlier try committed, and only its reply was lost.
			if err != nil && !postgres.Violates(err, "events_pkey") {
				return err
			}
		}
	}
	return nil
}

// nextDecided forgets the changes that were reported, and returns the next.
func (p *Panel) nextDecided(reported int) (event.Event, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.decided = p.decided[reported:]; len(p.decided) == 0 {
		return event.Event{}, false
	}
	return p.decided[0], true
}

func (c Change) event() event.Event {
	e := event.Event{ID: event.NewID(), Type: event.BreakerOpened, SubjectID: cmp.Or(c.Account, c.Provider), Details: event.Details{Provider: c.Provider}}
	if c.To == Closed {
		e.Type = event.BreakerClosed
	}
	return e
}
