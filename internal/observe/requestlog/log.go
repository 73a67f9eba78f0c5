// Package requestlog records every request in Postgres, through a bounded
// buffer that never makes a request wait.
package requestlog

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"keyward/internal/platform/postgres"
)

const (
	// FlushEvery is how often Flush should run.
	FlushEvery = 250 * time.Millisecond
	// capacity is a few seconds at full load, and about 8 MiB.
	capacity = 1 << 16
)

// Entry is one request. It holds the route's pattern and not the path, which
// may have a license key in it.
type Entry struct {
	// ID is a version 7 UUID, so it sorts by time.
	ID       uuid.UUID
	At       time.Time
	Duration time.Duration
	// Provider is the part of Duration that was spent waiting for a provider.
	Provider   time.Duration
	Status     int
	Method     string
	Route      string
	ConsumerID string
	Code       string
	// Cache is one of the outcomes below, or "". It is counted, but not stored.
	Cache string `db:"-"`
}

// What the list cache did for a read.
const (
	CacheHit   = "hit"
	CacheMiss  = "miss"
	CacheStale = "stale"
)

// Log is the request log.
type Log struct {
	db      *postgres.DB
	dropped atomic.Uint64

	mu      sync.Mutex
	filling []Entry

	// batch belongs to Flush, and outlives a Flush that fails.
	batch []Entry
}

// New returns a log with an empty buffer.
func New(db *postgres.DB) *Log { return &Log{db: db} }

// Record buffers an entry, or counts it as dropped if the buffer is full.
func (l *Log) Record(e Entry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.filling) < capacity {
		l.filling = append(l.filling, e)
	} else {
		l.dropped.Add(1)
	}
}

// Dropped returns the number of entries that found the buffer full.
func (l *Log) Dropped() uint64 { return l.dropped.Load() }

// Flush writes all that was recorded before it. Only one may run at a time.
func (l *Log) Flush(ctx context.Context) error {
	if err := l.write(ctx); err != nil {
		return err
	}
	l.mu.Lock()
	l.batch, l.filling = l.filling, l.batch
	l.mu.Unlock()
	return l.write(ctx)
}

var columns = []string{"id", "at", "duration_us", "provider_us", "status", "method", "route", "consumer_id", "code"}

func (l *Log) write(ctx context.Context) error {
	if len(l.batch) == 0 {
		return nil
	}
	err := pgx.BeginFunc(ctx, l.db, func(tx pgx.Tx) error {
		if err := l.copyBatch(ctx, tx); err != nil {
			return err
		}
		return addTraffic(ctx, tx, l.batch)
	})
	// A duplicate means that an earlier try committed, and only its reply was lost.
	if err != nil && !postgres.Violates(err, "requests_pkey") {
		return err
	}
	l.batch = l.batch[:0]
	return nil
}

func (l *Log) copyBatch(ctx context.Context, tx pgx.Tx) error {
	_, err := tx.CopyFrom(ctx, pgx.Identifier{"requests"}, columns, pgx.CopyFromSlice(len(l.batch), func(i int) ([]any, error) {
		e := &l.batch[i]
		return []any{
			[16]byte(e.ID), e.At, e.Duration.Microseconds(), e.Provider.Microseconds(),
			e.Status, e.Method, e.Route, e.ConsumerID, e.Code,
		}, nil
	}))
	return err
}
