package requestlog

import (
	"context"
	"encoding/binary"
	"errors"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"keyward/internal/fault"
	"keyward/internal/field/cursor"
	"keyward/internal/platform/postgres"
)

// Query selects a page of the log. A zero filter matches all.
type Query struct {
	ConsumerID string
	Status     int
	RequestID  string
	// ClientsOnly leaves out the dashboard's own requests, and health checks.
	ClientsOnly bool
	After       cursor.Cursor
	Limit       int
}

// Search returns the requests that match, newest first.
func (l *Log) Search(ctx context.Context, q Query) (cursor.Page[Entry], error) {
	w, err := q.where()
	if err != nil {
		return cursor.Page[Entry]{}, err
	}
	rows, _ := l.db.Query(ctx, `
		SELECT id, at, duration_us * 1000, provider_us * 1000, status, method, route, consumer_id, code, operation_id
		FROM requests`+w.Page(q.Limit, postgres.Descending, "id"), w.Args...)
	entries, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Entry])
	return cursor.Cut(entries, q.Limit, func(e Entry) cursor.Cursor { return cursor.Cursor{ID: e.ID.String()} }), err
}

func (q Query) where() (postgres.Where, error) {
	var w postgres.Where
	switch {
	case q.Status != 0 && (q.Status < 100 || q.Status > 599):
		return w, fault.Invalid("status", "must be an HTTP status, from 100 to 599")
	case q.Status != 0 && q.ConsumerID != "":
		// No index has both columns, and either may be more selective, so the planner chooses.
		w.And("consumer_id = %s AND status = %s", q.ConsumerID, q.Status)
	case q.Status != 0:
		w.Seek("status", q.Status)
	case q.ConsumerID != "":
		w.Seek("consumer_id", q.ConsumerID)
	}
	if q.ClientsOnly {
		// This condition must match that of the partial index requests_of_clients.
		w.And(`route NOT LIKE '/admin%%' AND route NOT IN ('/healthz', '/readyz')`)
	}
	if q.RequestID != "" {
		id, err := uuid.Parse(q.RequestID)
		if err != nil {
			return w, fault.Invalid("request_id", "must be the X-Request-Id of an answer")
		}
		w.And("id = %s", id)
	}
	if !q.After.IsZero() {
		id, err := uuid.Parse(q.After.ID)
		if err != nil {
			return w, cursor.ErrInvalid
		}
		w.Beyond("id", "<", id)
	}
	return w, nil
}

// Prune deletes the requests that were made before the given time, and old traffic.
func (l *Log) Prune(ctx context.Context, before time.Time) error {
	// A version 7 UUID starts with 48 bits of milliseconds, so the primary key serves as an index on time.
	var first uuid.UUID
	binary.BigEndian.PutUint64(first[:], uint64(before.UnixMilli())<<16)
	return errors.Join(
		postgres.Prune(ctx, l.db, "requests", "id < $1", first),
		postgres.Prune(ctx, l.db, "traffic", "minute < $1", time.Now().Add(-trafficKept)))
}
