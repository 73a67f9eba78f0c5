package event

import (
	"context"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
)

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
