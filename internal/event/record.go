package event

import (
	"cmp"
	"context"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"keyward/internal/field"
)

// Record adds an event to the transaction of its change, and queues it for the
// webhooks that want it. Admins' webhooks get what no consumer's could: the
// service's own events, and the making and deleting of consumers.
func Record(ctx context.Context, tx pgx.Tx, e Event) error {
	id := field.NewID("evt_")
	listeners := `consumer_id = $3`
	if e.ConsumerID == "" || e.Type == ConsumerCreated || e.Type == ConsumerDeleted {
		listeners = `(SELECT 'consumers:manage' = ANY(abilities) FROM consumers WHERE id = consumer_id)`
	}
	rows, _ := tx.Query(ctx, `
		WITH recorded AS (INSERT INTO events (id, type, consumer_id, subject_id, actor, details) VALUES ($1, $2, $3, $4, $5, $6))
		SELECT id, $1::text FROM webhooks WHERE `+listeners+` AND (events = '{}' OR $2 = ANY(events))`,
		id, e.Type, e.ConsumerID, e.SubjectID, cmp.Or(e.Actor, ActorOf(ctx)), e.Details)
	deliveries, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Delivery])
	if err != nil || len(deliveries) == 0 {
		return err
	}
	return Queue(ctx, tx, deliveries...)
}

// Delivery is the job of sending one event to one webhook. The JSON names are a
// stored format.
type Delivery struct {
	WebhookID string `json:"webhook_id"`
	EventID   string `json:"event_id"`
}

// MaxAttempts is how often a Delivery is tried.
const MaxAttempts = 14

// Kind implements river.JobArgs.
func (Delivery) Kind() string { return "webhook_delivery" }

// inserter has no connection and no state: it only writes jobs into transactions.
var inserter = sync.OnceValues(func() (*river.Client[pgx.Tx], error) {
	return river.NewClient(riverpgxv5.New(nil), &river.Config{MaxAttempts: MaxAttempts, PollOnly: true})
})

// Queue adds deliveries to a transaction.
func Queue(ctx context.Context, tx pgx.Tx, deliveries ...Delivery) error {
	client, err := inserter()
	if err != nil {
		return err
	}
	jobs := make([]river.InsertManyParams, len(deliveries))
	for i, d := range deliveries {
		jobs[i].Args = d
	}
	_, err = client.InsertManyTx(ctx, tx, jobs)
	return err
}
