package webhook

import (
	"context"
	"time"

	"keyward/internal/platform/postgres"
)

// maxHold is how long a delivery is held after it fell due.
const maxHold = 30 * 24 * time.Hour

// barred is the SQL for whether a consumer's own webhook is sent nothing, because the
// consumer has lost the ability to read its events and none of its tokens has kept it.
const barred = `(token_id IS NOT NULL AND NOT EXISTS (
	SELECT FROM consumers reader WHERE reader.id = webhooks.consumer_id AND ('licenses:read' = ANY(reader.abilities) OR EXISTS (
		SELECT FROM tokens t WHERE t.consumer_id = reader.id AND 'licenses:read' = ANY(t.abilities) AND (t.expires_at > now()) IS NOT FALSE))))`

// held is the SQL for whether a webhook's deliveries stay in the queue, untried, because its consumer is locked
// out or it is barred. Those of a webhook that is switched off are not held, but dropped.
const held = `(NOT disabled AND (NOT (SELECT active FROM consumers WHERE id = webhooks.consumer_id) OR ` + barred + `))`

// pruneHeld drops the deliveries that have been held for too long.
func (s *Store) pruneHeld(ctx context.Context) error {
	return postgres.Prune(ctx, s.db, "webhook_deliveries",
		`webhook_id = ANY(ARRAY(SELECT id FROM webhooks WHERE `+held+`)) AND due_at < now() - $1::interval`, maxHold)
}
