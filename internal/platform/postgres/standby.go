package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

const errLagging busyError = "the database cannot be reached, and its standby is too far behind to answer for it"

// trustFor is how long a standby that was found fit is not asked again.
const trustFor = time.Second

// Fitness says whether a standby is close enough to its primary to be read.
type Fitness func(ctx context.Context, standby Querier) (bool, error)

type standby struct {
	*DB
	fitness Fitness
	// fitUntil is in Unix nanoseconds.
	fitUntil atomic.Int64
}

// AddStandby gives Read a streaming standby to fall back on. Call it before any statement.
func (db *DB) AddStandby(ctx context.Context, url string, fitness Fitness, tracers ...pgx.QueryTracer) error {
	cfg, err := pgxpool.ParseConfig(url)
	if err != nil {
		return fmt.Errorf("DATABASE_STANDBY_URL: %w", err)
	}
	other, err := open(ctx, cfg, db.timeout, tracers)
	if err == nil {
		db.standby = &standby{DB: other, fitness: fitness}
	}
	return err
}

// WatchStandby is Watch for the standby, if there is one.
func (db *DB) WatchStandby(ctx context.Context) error {
	if db.standby == nil {
		return nil
	}
	return db.standby.Watch(ctx)
}

// StandbyState is Writable for a standby that could be read now, and "" if there is none.
func (db *DB) StandbyState(ctx context.Context) State {
	if db.standby == nil {
		return ""
	}
	switch err := db.standby.check(ctx); {
	case errors.Is(err, errLagging):
		return Lagging
	case err != nil:
		return Down
	}
	return Writable
}

func (s *standby) check(ctx context.Context) error {
	if time.Now().UnixNano() < s.fitUntil.Load() {
		return nil
	}
	fit, err := s.fitness(ctx, s.Validation)
	if err != nil || !fit {
		return cmp.Or[error](err, errLagging)
	}
	s.fitUntil.Store(time.Now().Add(trustFor).UnixNano())
	return nil
}

// Read runs statements that change nothing, perhaps more than once. If the primary
// cannot be reached it runs them on the standby, and notes that in ctx.
func Read[T any](ctx context.Context, p *Pool, read func(context.Context, Querier) (T, error)) (T, error) {
	result, err := readPrimary(ctx, p, read)
	s := p.db.standby
	if s == nil || ctx.Err() != nil || (!errors.Is(err, errSilent) && Trouble(err) != unreachable) {
		return result, err
	}
	if err := s.check(ctx); err != nil {
		return result, err
	}
	NoteStandby(ctx)
	if p == p.db.Validation {
		return read(ctx, s.Validation)
	}
	return read(ctx, s.Pool)
}

// readPrimary runs read on the primary, and gives up as soon as Watch finds the server silent. A
// broken connection does not prove that the server is down, so readPrimary tries again, once for
// each connection that the pool may hold.
func readPrimary[T any](ctx context.Context, p *Pool, read func(context.Context, Querier) (T, error)) (result T, err error) {
	answering := p.db.reach.current.Load()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(answering, cancel)()
	for range cap(p.permits) + 1 {
		if result, err = read(ctx, p); err == nil {
			break
		}
		if answering.Err() != nil && (errors.Is(err, context.Canceled) || Unavailable(err)) {
			return result, errSilent
		}
		if _, connecting := errors.AsType[*pgconn.ConnectError](err); connecting || Trouble(err) != unreachable {
			break
		}
	}
	return result, err
}

// StandbyUse records whether a request has read anything from the standby.
type StandbyUse struct{ standby atomic.Bool }

type standbyUseKey struct{}

// Attach returns a context that reports to w.
func (w *StandbyUse) Attach(ctx context.Context) context.Context {
	return context.WithValue(ctx, standbyUseKey{}, w)
}

// Used reports whether the standby was read.
func (w *StandbyUse) Used() bool { return w.standby.Load() }

// NoteStandby records in the StandbyUse of ctx, if there is one, that the standby was read.
func NoteStandby(ctx context.Context) {
	if w, ok := ctx.Value(standbyUseKey{}).(*StandbyUse); ok {
		w.standby.Store(true)
	}
}

// ReadStandby reports whether the standby was read under ctx.
func ReadStandby(ctx context.Context) bool {
	w, ok := ctx.Value(standbyUseKey{}).(*StandbyUse)
	return ok && w.Used()
}

// IsStandby reports whether q, which Read passed to its function, is the standby. A standby
// refuses writes.
func (p *Pool) IsStandby(q Querier) bool {
	other, ok := q.(*Pool)
	return ok && other.db != p.db
}
