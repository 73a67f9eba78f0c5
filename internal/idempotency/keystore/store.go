// Package keystore keeps idempotency keys. A unique row in Postgres, written in
// the transaction of the work itself, is the guarantee.
package keystore

import (
	"bytes"
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"keyward/internal/fault"
	"keyward/internal/idempotency"
	"keyward/internal/platform/postgres"
)

// Settler is the journal. A retry asks it to find out what became of the operation that holds the
// key.
type Settler interface {
	LookUp(ctx context.Context, operationID string)
}

// Store implements idempotency.Keys.
type Store struct {
	db      *postgres.DB
	journal Settler
}

// New returns the keys in a database.
func New(db *postgres.DB, journal Settler) *Store { return &Store{db: db, journal: journal} }

// Guard implements idempotency.Keys.
func (s *Store) Guard(ctx context.Context, req idempotency.Request, write func(idempotency.Request) error) ([]byte, error) {
	held, err := s.find(ctx, req)
	if err == nil && held != nil && held.receipt == nil {
		req.NoteOperation(held.operationID)
		s.journal.LookUp(ctx, held.operationID)
		held, err = s.find(ctx, req)
	}
	if err != nil {
		return nil, err
	}
	if held != nil {
		return held.answer()
	}

	err = write(req)
	if err == nil || !fault.Is(err, fault.OperationPending, fault.NotFound) {
		return nil, err
	}
	// A twin of this request may have run in the meantime, and caused that error. If so,
	// the caller gets the twin's answer.
	switch held, findErr := s.find(ctx, req); {
	case findErr != nil:
		return nil, findErr
	case held != nil:
		return held.answer()
	}
	return nil, err
}

// holder is the request that has a key.
type holder struct {
	operationID string
	// receipt is nil while the operation is unresolved.
	receipt []byte
}

// find returns nil if the key is free.
//
// A replay must be as durable as a first answer. Locking the row makes this
// statement a write, so Postgres answers only once its synchronous standbys have
// everything up to here, the stored result included.
func (s *Store) find(ctx context.Context, req idempotency.Request) (*holder, error) {
	if err := s.db.CheckCommits(); err != nil {
		return nil, err
	}
	var h holder
	var fingerprint []byte
	err := s.db.QueryRow(ctx, `
		SELECT fingerprint, operation_id, receipt FROM idempotency_keys
		WHERE consumer_id = $1 AND key = $2 AND (expires_at IS NULL OR expires_at > now()) FOR KEY SHARE`,
		req.ConsumerID, req.Key).Scan(&fingerprint, &h.operationID, &h.receipt)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return nil, nil
	case err == nil && !bytes.Equal(fingerprint, req.Fingerprint):
		return nil, idempotency.ErrReused
	case err == nil && req.OnRepeat != nil:
		req.OnRepeat(h.operationID)
	}
	return &h, err
}

func (h *holder) answer() ([]byte, error) {
	if h.receipt == nil {
		return nil, idempotency.ErrInUse(h.operationID)
	}
	return h.receipt, nil
}

// Prune deletes the keys that have expired.
func (s *Store) Prune(ctx context.Context) error {
	return postgres.Prune(ctx, s.db, "idempotency_keys", "expires_at < now()")
}
