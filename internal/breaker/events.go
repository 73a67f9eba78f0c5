package breaker

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"

	"keyward/internal/event"
)

// Report adds to the audit trail the breakers that this replica has opened or
// closed. They cannot wait for Postgres, so their events follow them. Only one
// Report may run at a time.
func (b *Board) Report(ctx context.Context) error {
	for _, p := range b.panels {
		for c, ok := p.nextDecided(0); ok; c, ok = p.nextDecided(1) {
			e := event.Event{Type: event.BreakerOpened, SubjectID: cmp.Or(c.Account, c.Provider), Details: event.Details{Provider: c.Provider}}
			if c.To == Closed {
				e.Type = event.BreakerClosed
			}
			if err := pgx.BeginFunc(ctx, b.db, func(tx pgx.Tx) error { return event.Record(ctx, tx, e) }); err != nil {
				return err
			}
		}
	}
	return nil
}

// nextDecided forgets the changes that were reported, and returns the next.
func (p *Panel) nextDecided(reported int) (Change, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.decided = p.decided[reported:]; len(p.decided) == 0 {
		return Change{}, false
	}
	return p.decided[0], true
}
