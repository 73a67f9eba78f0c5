package webhook

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/field/cursor"
)

// MaxCounted is where Health stops counting deliveries.
const MaxCounted = 1000

// nextTry is the SQL for when a delivery is next sent. A claimed delivery is being
// sent now, and its due_at is only the end of its lease.
const nextTry = `CASE WHEN lease IS NULL THEN due_at ELSE least(due_at, now()) END`

// Health is how a webhook's deliveries are going.
type Health struct {
	// Last is nil if nothing has been tried.
	Last *Attempt
	// Waiting counts the deliveries that are still to be made.
	Waiting int
	// Retrying counts the waiting deliveries that have failed before.
	Retrying int
	// NextTry is when the first waiting delivery is due, or nil if none waits.
	NextTry *time.Time
	// Barred is set while a consumer's own webhook is sent nothing, because the consumer may not read events.
	Barred bool
	// TokenName names the token that added the webhook. It is "" if an admin did, or the token was revoked.
	TokenName string
}

// Health returns the health of one of a manager's webhooks.
func (s *Store) Health(ctx context.Context, m Manager, id string) (Health, error) {
	var h Health
	newest, err := s.Attempts(ctx, m, id, cursor.Cursor{}, 1)
	if err != nil {
		return h, err
	}
	if len(newest.Items) > 0 {
		h.Last = &newest.Items[0]
	}
	err = s.db.QueryRow(ctx, `
		SELECT count(*), count(*) FILTER (WHERE attempts > 0), min(`+nextTry+`),
			EXISTS (SELECT FROM webhooks WHERE id = $1 AND `+barred+`),
			coalesce((SELECT t.name FROM webhooks w JOIN tokens t ON t.id = w.token_id WHERE w.id = $1), '')
		FROM (SELECT * FROM webhook_deliveries WHERE webhook_id = $1 ORDER BY due_at LIMIT $2) counted`,
		id, MaxCounted).Scan(&h.Waiting, &h.Retrying, &h.NextTry, &h.Barred, &h.TokenName)
	return h, err
}

// NextTries returns when each of the events is next sent to a webhook, by event id.
// An event that is not in the queue is left out.
func (s *Store) NextTries(ctx context.Context, id string, eventIDs []string) (map[string]time.Time, error) {
	tries := map[string]time.Time{}
	var eventID string
	var at time.Time
	rows, _ := s.db.Query(ctx, `
		SELECT event_id, greatest(min(`+nextTry+`), (SELECT paused_until FROM webhooks WHERE id = $1))
		FROM webhook_deliveries WHERE webhook_id = $1 AND event_id = ANY($2) GROUP BY event_id`, id, eventIDs)
	_, err := pgx.ForEachRow(rows, []any{&eventID, &at}, func() error {
		tries[eventID] = at
		return nil
	})
	return tries, err
}
