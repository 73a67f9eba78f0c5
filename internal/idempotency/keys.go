// Package idempotency makes a write with an Idempotency-Key happen at most
// once. A Redis lock turns concurrent retries away cheaply; a unique row in
// Postgres, written in the transaction of the work itself, is the guarantee.
package idempotency

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"keyward/internal/fault"
	"keyward/internal/license"
	"keyward/internal/platform/postgres"
	"keyward/internal/platform/redisconn"
)

var (
	errInUse  = fault.New(fault.OperationPending, "a request with this Idempotency-Key is still being worked on; send it again")
	errReused = fault.New(fault.IdempotencyKeyReused, "this Idempotency-Key was used for a different request")
)

// Settler is the journal, which may be able to end an operation that holds a key.
type Settler interface {
	LookUp(ctx context.Context, operationID string)
}

// Keys implements license.Keys.
type Keys struct {
	db       *pgxpool.Pool
	redis    *redisconn.Client
	lockLife time.Duration
	journal  Settler
}

// New returns Keys whose locks last for lockLife.
func New(db *pgxpool.Pool, redis *redisconn.Client, lockLife time.Duration, journal Settler) *Keys {
	return &Keys{db: db, redis: redis, lockLife: lockLife, journal: journal}
}

// Once implements license.Keys.
func (k *Keys) Once(ctx context.Context, req license.Request, write func() (license.Receipt, error)) (license.Receipt, error) {
	held, err := k.find(ctx, req)
	if err == nil && held != nil && held.receipt == nil {
		k.journal.LookUp(ctx, held.operationID)
		held, err = k.find(ctx, req)
	}
	if err != nil {
		return license.Receipt{}, err
	}
	if held != nil {
		return held.answer()
	}

	lock := k.redis.Lock("kw:idempotency:"+req.ConsumerID+":"+req.Key, k.lockLife)
	if !lock.Take(ctx) {
		return license.Receipt{}, errInUse
	}
	defer lock.Release(ctx)
	receipt, err := write()
	if err == nil || !fault.Is(err, fault.OperationPending, fault.NotFound) {
		return receipt, err
	}
	// What stood in the way may be a twin of this request that got ahead of it.
	switch held, findErr := k.find(ctx, req); {
	case findErr != nil:
		return license.Receipt{}, findErr
	case held != nil:
		return held.answer()
	}
	return receipt, err
}

// holder is the request that has a key.
type holder struct {
	operationID string
	// receipt is nil while the operation is unresolved.
	receipt *license.Receipt
}

// find returns nil if the key is free.
func (k *Keys) find(ctx context.Context, req license.Request) (*holder, error) {
	var h holder
	var fingerprint []byte
	err := k.db.QueryRow(ctx, `
		SELECT fingerprint, operation_id, receipt FROM idempotency_keys
		WHERE consumer_id = $1 AND key = $2 AND (expires_at IS NULL OR expires_at > now())`,
		req.ConsumerID, req.Key).Scan(&fingerprint, &h.operationID, &h.receipt)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return nil, nil
	case err == nil && !bytes.Equal(fingerprint, req.Fingerprint):
		return nil, errReused
	}
	return &h, err
}

func (h *holder) answer() (license.Receipt, error) {
	if h.receipt == nil {
		pending := fault.From(errInUse)
		pending.OperationID = h.operationID
		return license.Receipt{}, pending
	}
	h.receipt.Replayed = true
	return *h.receipt, nil
}

// Prune deletes the keys that have expired.
func (k *Keys) Prune(ctx context.Context) error {
	return postgres.Prune(ctx, k.db, "idempotency_keys", "expires_at < now()")
}
