package webhook

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/event"
	"keyward/internal/fault"
	"keyward/internal/field/cursor"
	"keyward/internal/platform/postgres"
)

// attemptsKept is how long attempts are kept.
const attemptsKept = 30 * 24 * time.Hour

// Attempt is one try at a delivery. The body of the endpoint's answer is never kept.
type Attempt struct {
	ID        string
	EventID   string
	EventType event.Type
	// Number counts from 1, and starts again with a resend.
	Number int
	// Status is 0 if no answer came.
	Status int
	// Error is "" if the event was delivered.
	Error     string
	Duration  time.Duration
	CreatedAt time.Time
}

func (s *Store) record(ctx context.Context, webhookID string, a Attempt) error {
	_, err := s.db.Exec(ctx, `
		INSERT INTO webhook_attempts (webhook_id, id, event_id, event_type, attempt, status, error, duration)
		SELECT id, $2, $3, $4, $5, $6, $7, $8 FROM webhooks WHERE id = $1 FOR KEY SHARE`,
		webhookID, a.ID, a.EventID, a.EventType, a.Number, a.Status, a.Error, a.Duration)
	return err
}

// Attempts returns a page of a webhook's attempts, newest first.
func (s *Store) Attempts(ctx context.Context, m Manager, id string, after cursor.Cursor, limit int) (cursor.Page[Attempt], error) {
	err := s.db.QueryRow(ctx, `SELECT FROM webhooks WHERE `+managed+` AND id = $3`, m.consumerID, m.admin, id).Scan()
	if errors.Is(err, pgx.ErrNoRows) {
		err = errNotFound
	}
	if err != nil {
		return cursor.Page[Attempt]{}, err
	}
	var w postgres.Where
	w.Seek("webhook_id", id)
	clauses, args := w.NewestFirst(after, limit)
	rows, _ := s.db.Query(ctx, `SELECT id, event_id, event_type, attempt, status, error, duration, created_at
		FROM webhook_attempts`+clauses, args...)
	attempts, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Attempt])
	return cursor.Cut(attempts, limit, func(a Attempt) cursor.Cursor { return cursor.At(a.CreatedAt, a.ID) }), err
}

// Resend queues an event for a webhook again. The event must belong to the
// webhook's consumer, or have been sent to the webhook before. The new delivery
// replaces any delivery of the event that is still in the queue.
func (s *Store) Resend(ctx context.Context, m Manager, d event.Delivery) error {
	return pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		var disabled, active, isBarred, allowed bool
		err := tx.QueryRow(ctx, `
			SELECT disabled, (SELECT active FROM consumers WHERE id = $1), `+barred+`,
				EXISTS (SELECT FROM events WHERE id = $4 AND consumer_id = $1)
					OR EXISTS (SELECT FROM webhook_attempts WHERE webhook_id = $3 AND event_id = $4)
			FROM webhooks WHERE `+managed+` AND id = $3 FOR NO KEY UPDATE`,
			m.consumerID, m.admin, d.WebhookID, d.EventID).Scan(&disabled, &active, &isBarred, &allowed)
		switch {
		case errors.Is(err, pgx.ErrNoRows):
			return errNotFound
		case err != nil:
			return err
		case !allowed:
			return event.ErrNotFound
		case disabled:
			return fault.Invalid("webhook_id", "is switched off; switch it on first")
		case !active:
			return fault.Invalid("consumer", "is locked out, and so is sent nothing; make it active first")
		case isBarred:
			return fault.Invalid("consumer", "may not read events, and so its own webhooks are sent nothing; give it licenses:read first")
		}
		_, err = tx.Exec(ctx, `
			WITH replaced AS (DELETE FROM webhook_deliveries WHERE webhook_id = $1 AND event_id = $2)
			INSERT INTO webhook_deliveries (webhook_id, event_id) VALUES ($1, $2)`, d.WebhookID, d.EventID)
		return err
	})
}

// Prune deletes old attempts, and the deliveries that have been held for too long.
func (s *Store) Prune(ctx context.Context) error {
	return errors.Join(s.pruneHeld(ctx), postgres.Prune(ctx, s.db, "webhook_attempts", "created_at < now() - $1::interval", attemptsKept))
}
