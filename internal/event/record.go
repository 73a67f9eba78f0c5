package event

import (
	"cmp"
	"context"

	"github.com/go-json-experiment/json"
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
	return queueRows(ctx, tx, rows)
}

// RecordAll is Record for several consumers' events about their licenses. It costs
// the same statements, however many the events are.
func RecordAll(ctx context.Context, tx pgx.Tx, events []Event) error {
	var ids, types, consumers, subjects, actors, details []string
	for _, e := range events {
		actor, actorErr := json.Marshal(cmp.Or(e.Actor, ActorOf(ctx)))
		data, dataErr := json.Marshal(e.Details)
		if err := cmp.Or(actorErr, dataErr); err != nil {
			return err
		}
		ids = append(ids, NewID())
		types = append(types, string(e.Type))
		consumers = append(consumers, e.ConsumerID)
		subjects = append(subjects, e.SubjectID)
		actors = append(actors, string(actor))
		details = append(details, string(data))
	}
	rows, _ := tx.Query(ctx, `
		WITH recorded AS (INSERT INTO events (id, type, consumer_id, subject_id, actor, details)
			SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[]::json[], $6::text[]::json[])
			RETURNING id, type, consumer_id)
		SELECT w.id, e.id FROM recorded e JOIN webhooks w USING (consumer_id) WHERE NOT disabled AND (events = '{}' OR e.type = ANY(events))`,
		ids, types, consumers, subjects, actors, details)
	return queueRows(ctx, tx, rows)
}

// queueRows queues a delivery for each row of a webhook's id and an event's id.
func queueRows(ctx context.Context, tx pgx.Tx, rows pgx.Rows) error {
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
