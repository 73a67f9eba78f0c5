package webhook

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/field/cursor"
)

// MaxCounted is where Health stops counting deliveries.
const MaxCounted = 1000

// waiting is the condition for the unfinished deliveries of the webhook $1. An index has it.
const waiting = `finalized_at IS NULL AND args->>'webhook_id' = $1`

// Health is how a webhook's deliveries are going.
type Health struct {
	// Last is nil if nothing has been tried.
	Last *Attempt
	// Waiting counts the deliveries that are still to be made, and Retrying those of them that have failed before.
	Waiting, Retrying int
	// NextTry is that of the first of those, or nil.
	NextTry *time.Time
}

// Health returns that of one of a consumer's webhooks.
func (s *Store) Health(ctx context.Context, consumerID, id string) (h Health, _ error) {
	newest, err := s.Attempts(ctx, consumerID, id, cursor.Cursor{}, 1)
	if err != nil {
		return h, err
	}
	if len(newest.Items) > 0 {
		h.Last = &newest.Items[0]
	}
	err = s.db.QueryRow(ctx, `
		SELECT count(*), count(*) FILTER (WHERE errors IS NOT NULL), min(scheduled_at)
		FROM (SELECT errors, scheduled_at FROM river_job WHERE `+waiting+` LIMIT $2) counted`, id, MaxCounted).Scan(&h.Waiting, &h.Retrying, &h.NextTry)
	return h, err
}

// NextTries returns, by id, when each of the events is next sent to a webhook, if it still is to be.
func (s *Store) NextTries(ctx context.Context, id string, eventIDs []string) (map[string]time.Time, error) {
	tries := map[string]time.Time{}
	var eventID string
	var at time.Time
	rows, _ := s.db.Query(ctx, `
		SELECT args->>'event_id', greatest(min(scheduled_at), (SELECT paused_until FROM webhooks WHERE id = $1))
		FROM river_job WHERE `+waiting+` AND args->>'event_id' = ANY($2) GROUP BY 1`, id, eventIDs)
	_, err := pgx.ForEachRow(rows, []any{&eventID, &at}, func() error {
		tries[eventID] = at
		return nil
	})
	return tries, err
}
