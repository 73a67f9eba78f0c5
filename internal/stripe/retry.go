package stripe

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
)

// RetryEvery is how often a replica should call Retry.
const RetryEvery = time.Second

const (
	// A kept event waits as long as it has been kept, within these bounds. A change to the consumer's plans or
	// endpoint ends the wait.
	shortestWait = 5 * time.Second
	longestWait  = time.Hour
	// One pass takes this many events, and few enough of each consumer that none holds up the others.
	maxRetries            = 200
	maxRetriesPerConsumer = 25
)

type dueEvent struct {
	ConsumerID string
	ID         string
	Event      Event
}

// Retry applies the kept events that are due, oldest first. It sets the time of their next try before it
// begins, so replicas take different events, and an event outlives a replica that dies.
func (s *Service) Retry(ctx context.Context) error {
	rows, _ := s.db.Query(ctx, `
		WITH due AS (
			SELECT e.* FROM (SELECT consumer_id FROM stripe_kept_events WHERE due_at <= now() GROUP BY 1 ORDER BY min(due_at)) c,
			LATERAL (SELECT consumer_id, id FROM stripe_kept_events WHERE consumer_id = c.consumer_id AND due_at <= now()
				ORDER BY created_at LIMIT $1 FOR UPDATE SKIP LOCKED) e LIMIT $2),
		taken AS (
			UPDATE stripe_kept_events k SET due_at = now() + least(greatest(now() - created_at, $3), $4)
			FROM due WHERE (k.consumer_id, k.id) = (due.consumer_id, due.id) RETURNING k.*)
		SELECT consumer_id, id, event FROM taken ORDER BY happened_at`, maxRetriesPerConsumer, maxRetries, shortestWait, longestWait)
	due, err := pgx.CollectRows(rows, pgx.RowToStructByPos[dueEvent])
	for _, d := range due {
		err = errors.Join(err, s.retry(asStripe(ctx, d.ConsumerID), d))
	}
	return err
}

func (s *Service) retry(ctx context.Context, d dueEvent) error {
	err := s.apply(ctx, d.ConsumerID, d.Event, Mend{})
	if reason, ok := reasonOf(err); ok {
		_, err = s.db.Exec(ctx, `UPDATE stripe_kept_events SET reason = $3 WHERE consumer_id = $1 AND id = $2 AND reason <> $3`, d.ConsumerID, d.ID, reason)
	}
	return err
}
