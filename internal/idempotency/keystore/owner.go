package keystore

import (
	"context"

	"github.com/jackc/pgx/v5"

	"keyward/internal/idempotency"
)

// BelongsTo reports whether the request's key still belongs to the operation, and locks the key
// until tx ends. After an operation has failed, another request may have taken its key.
func BelongsTo(ctx context.Context, tx pgx.Tx, req idempotency.Request, operationID string) (bool, error) {
	tag, err := tx.Exec(ctx, `SELECT FROM idempotency_keys WHERE consumer_id = $1 AND key = $2 AND operation_id = $3 FOR UPDATE`,
		req.ConsumerID, req.Key, operationID)
	return tag.RowsAffected() == 1, err
}
