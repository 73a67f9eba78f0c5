package event

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"

	"keyward/internal/field"
)

// NewID returns an id for an event that may have to be recorded again.
func NewID() string { return field.NewID("evt_") }

// Record adds an event to the transaction of its change, and queues it for the
// webhooks that want it. Admins' webhooks get what no consumer's could: the
// service's own events, and the making and deleting of consumers.
func Record(ctx context.Context, tx pgx.Tx, e Event) error {
	id := cmp.Or(e.ID, NewID())
	listeners := `consumer_id = $3`
	if e.ConsumerID == "" || e.Type == ConsumerCreated || e.Type == ConsumerDeleted {
		listeners = `(SELECT 'consumers:manage' = ANY(abilities) FROM consumers WHERE id = consumer_id)`
	}
	rows, _ := tx.Query(ctx, `
		WITH recorded AS (INSERT INTO events (id, type, consumer_id, subject_id, actor, details) VALUES ($1, $2, $3, $4, $5, $6))
		SELECT id, $1::text FROM webhooks WHERE `+listeners+` AND NOT disabled AND (events = '{}' OR $2 = ANY(events))`,
		id, e.Type, e.ConsumerID, e.SubjectID, cmp.Or(e.Actor, ActorOf(ctx)), e.Details)
	deliveries, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Delivery])
	if err != nil || len(deliveries) == 0 {
		return err
	}
	return Queue(ctx, tx, deliveries...)
}

// Note records an event that comes with no change.
func (t Trail) Note(ctx context.Context, e Event) error {
	return pgx.BeginFunc(ctx, t.db, func(tx pgx.Tx) error { return Record(ctx, tx, e) })
}
