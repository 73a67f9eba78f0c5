package webhook

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// Failure sums up those of a consumer's webhooks whose last attempt failed.
type Failure struct {
	ConsumerID, ConsumerName string
	Webhooks                 int
	// Error and At are those of the newest of these attempts.
	Error string
	At    time.Time
}

// Failures returns the consumers that have failing webhooks, by name. It leaves out the webhooks that
// are sent nothing.
func (s *Store) Failures(ctx context.Context) ([]Failure, error) {
	rows, _ := s.db.Query(ctx, `
		SELECT c.id, c.name, count(*), (array_agg(error ORDER BY at DESC))[1], max(at)
		FROM (SELECT id, consumer_id FROM webhooks WHERE NOT disabled AND NOT `+barred+`) w JOIN consumers c ON c.id = w.consumer_id, LATERAL (
			SELECT error, created_at AS at FROM webhook_attempts WHERE webhook_id = w.id ORDER BY created_at DESC, id DESC LIMIT 1) newest
		WHERE c.active AND error <> '' GROUP BY c.id ORDER BY c.name`)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Failure])
}
