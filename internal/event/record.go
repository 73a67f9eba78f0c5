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
// webhooks that want it. Events of the service, and those of a consumer's creation
// or deletion, have no consumer that could receive them, so they go to admins' webhooks.
// They never go to a webhook that was added without the ability to manage consumers.
func Record(ctx context.Context, tx pgx.Tx, e Event) error {
	id := cmp.Or(e.ID, NewID())
	receivers := `consumer_id = $3`
	if e.ConsumerID == "" || e.Type == ConsumerCreated || e.Type == ConsumerDeleted {
		receivers = `token_id IS NULL AND (SELECT 'consumers:manage' = ANY(abilities) FROM consumers WHERE id = consumer_id)`
	}
	_, err := tx.Exec(ctx, `
		WITH recorded AS (INSERT INTO events (id, type, consumer_id, subject_id, actor, details) VALUES ($1, $2, $3, $4, $5, $6))
		INSERT INTO webhook_deliveries (webhook_id, event_id)
		SELECT id, $1::text FROM webhooks WHERE `+receivers+` AND NOT disabled AND (events = '{}' OR $2 = ANY(events))`,
		id, e.Type, e.ConsumerID, e.SubjectID, cmp.Or(e.Actor, ActorOf(ctx)), e.Details)
	return err
}

// RecordAll is Record for several consumers' events about their licenses or keys. It costs
// one statement, however many events there are.
func RecordAll(ctx context.Context, tx pgx.Tx, events []Event) error {
	var ids, types, consumers, subjects, actors, details []string
	for _, e := range events {
		actor, err := json.Marshal(cmp.Or(e.Actor, ActorOf(ctx)))
		if err != nil {
			return err
		}
		data, err := json.Marshal(e.Details)
		if err != nil {
			return err
		}
		ids = append(ids, NewID())
		types = append(types, string(e.Type))
		consumers = append(consumers, e.ConsumerID)
		subjects = append(subjects, e.SubjectID)
		actors = append(actors, string(actor))
		details = append(details, string(data))
	}
	_, err := tx.Exec(ctx, `
		WITH recorded AS (INSERT INTO events (id, type, consumer_id, subject_id, actor, details)
			SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[]::json[], $6::text[]::json[])
			RETURNING id, type, consumer_id)
		INSERT INTO webhook_deliveries (webhook_id, event_id)
		SELECT w.id, e.id FROM recorded e JOIN webhooks w USING (consumer_id) WHERE NOT disabled AND (events = '{}' OR e.type = ANY(events))`,
		ids, types, consumers, subjects, actors, details)
	return err
}

// Note records an event that belongs to no change in the database, in a transaction of its own.
func (t Trail) Note(ctx context.Context, e Event) error {
	return pgx.BeginFunc(ctx, t.db, func(tx pgx.Tx) error { return Record(ctx, tx, e) })
}
