// Package requestlog records requests in Postgres, through a bounded buffer that
// never makes a request wait.
package requestlog

import (
	"context"
	"net/http"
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
	// capacity is how many entries the buffer holds: a few seconds at full load, in about 10 MiB.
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
	// OperationID is the operation that the request repeated, or that its error names.
	OperationID string
	// Cache is one of the outcomes below, or "". It is counted, but not stored.
	Cache string `db:"-"`
	// Withheld means that a hold or a limit of Keyward's stopped the call to the provider.
	// It is counted, but not stored.
	Withheld bool `db:"-"`
	// WithToken means that the request had a valid token. WithinLimit means that a rate limit
	// has counted and allowed it. Both are used for sampling, and are not stored.
	WithToken, WithinLimit bool `db:"-"`
	// Client is where a refused request came from. It is used for sampling, and is not stored.
	Client string `db:"-"`
}

// Refused reports whether the answer was a 4xx.
func (e *Entry) Refused() bool {
	return e.Status >= http.StatusBadRequest && e.Status < http.StatusInternalServerError
}

func (e *Entry) minute() int64 { return e.At.Unix() / 60 }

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
	filling batch
	sample  sample

	// writing is used only by Flush. If a Flush fails, the next one writes this batch again.
	writing batch
}

// batch is what one transaction writes.
type batch struct {
	rows []Entry
	sums sums
}

// New returns a log with an empty buffer.
func New(db *postgres.DB) *Log {
	return &Log{db: db, filling: batch{sums: sums{}}, writing: batch{sums: sums{}}}
}

// Record counts a request, and buffers its row unless the sample leaves it out
// or the buffer is full.
func (l *Log) Record(e Entry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.filling.sums.count(&e)
	// Every batch keeps at least one row, because write recognizes a batch that has
	// already been committed by the id of a row.
	if !l.sample.keeps(&e) && len(l.filling.rows) > 0 {
		return
	}
	if len(l.filling.rows) >= capacity {
		l.dropped.Add(1)
		return
	}
	l.filling.rows = append(l.filling.rows, e)
}

// Dropped returns the number of entries that found the buffer full.
func (l *Log) Dropped() uint64 { return l.dropped.Load() }

// Flush writes all that was recorded before it. Only one Flush may run at a time.
func (l *Log) Flush(ctx context.Context) error {
	if err := l.write(ctx); err != nil {
		return err
	}
	l.mu.Lock()
	l.writing, l.filling = l.filling, l.writing
	l.mu.Unlock()
	return l.write(ctx)
}

var columns = []string{"id", "at", "duration_us", "provider_us", "status", "method", "route", "consumer_id", "code", "operation_id"}

func (l *Log) write(ctx context.Context) error {
	if len(l.writing.rows) == 0 {
		return nil
	}
	err := pgx.BeginFunc(ctx, l.db, func(tx pgx.Tx) error {
		if err := l.copyRows(ctx, tx); err != nil {
			return err
		}
		return l.writing.sums.addTo(ctx, tx)
	})
	// A duplicate means that an earlier try committed, and only its reply was lost.
	if err != nil && !postgres.Violates(err, "requests_pkey") {
		return err
	}
	l.writing.rows = l.writing.rows[:0]
	clear(l.writing.sums)
	return nil
}

func (l *Log) copyRows(ctx context.Context, tx pgx.Tx) error {
	_, err := tx.CopyFrom(ctx, pgx.Identifier{"requests"}, columns, pgx.CopyFromSlice(len(l.writing.rows), func(i int) ([]any, error) {
		e := &l.writing.rows[i]
		return []any{
			[16]byte(e.ID), e.At, e.Duration.Microseconds(), e.Provider.Microseconds(),
			e.Status, e.Method, e.Route, e.ConsumerID, e.Code, e.OperationID,
		}, nil
	}))
	return err
}
