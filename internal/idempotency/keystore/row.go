package keystore

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/fault"
	"keyward/internal/idempotency"
	"keyward/internal/platform/postgres"
)

// life is how long a result is replayed.
const life = 72 * time.Hour

// The functions here do nothing for a request without a key.

// Reserve takes the request's key for an operation, until Keep or Free is called. If another
// transaction has just taken the key, Reserve waits for that transaction, and fails if it commits.
func Reserve(ctx context.Context, tx pgx.Tx, req idempotency.Request, operationID string) error {
	if req.Key == "" {
		return nil
	}
	tag, err := tx.Exec(ctx, `
		INSERT INTO idempotency_keys AS k (consumer_id, key, fingerprint, operation_id) VALUES ($1, $2, $3, $4)
		ON CONFLICT (consumer_id, key) DO UPDATE SET fingerprint = $3, operation_id = $4, receipt = NULL, expires_at = NULL
		WHERE k.expires_at <= now()`, req.ConsumerID, req.Key, req.Fingerprint, operationID)
	if err == nil && tag.RowsAffected() == 0 {
		return idempotency.ErrInUse("")
	} else if postgres.Violates(err, "idempotency_keys_consumer") {
		return fault.ErrConsumerChanged
	}
	return err
}

// Keep stores the result for a reserved key.
func Keep[Result any](ctx context.Context, tx pgx.Tx, req idempotency.Request, result Result) error {
	if req.Key == "" {
		return nil
	}
	_, err := tx.Exec(ctx, `
		UPDATE idempotency_keys SET receipt = $3, expires_at = now() + $4 WHERE consumer_id = $1 AND key = $2`,
		req.ConsumerID, req.Key, result, life)
	return err
}

// Free gives up a reserved key, after a failure that changed nothing.
func Free(ctx context.Context, tx pgx.Tx, req idempotency.Request) error {
	if req.Key == "" {
		return nil
	}
	_, err := tx.Exec(ctx, `DELETE FROM idempotency_keys WHERE consumer_id = $1 AND key = $2`, req.ConsumerID, req.Key)
	return err
}

// Atomically runs a write that only touches Postgres. The write and the result that is stored
// under its key commit in one transaction.
func Atomically[Result any](ctx context.Context, db *postgres.DB, req idempotency.Request, write func(pgx.Tx) (Result, error)) (Result, error) {
	var result Result
	err := pgx.BeginFunc(ctx, db, func(tx pgx.Tx) (err error) {
		if err = Reserve(ctx, tx, req, ""); err != nil {
			return err
		}
		if result, err = write(tx); err != nil {
			return err
		}
		return Keep(ctx, tx, req, result)
	})
	return result, err
}
