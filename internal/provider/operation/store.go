package operation

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/fault"
	"keyward/internal/field/cursor"
	"keyward/internal/license"
	"keyward/internal/platform/postgres"
)

// Retention is how long a finished operation is kept.
const Retention = 30 * 24 * time.Hour

// errNotFound is also the answer for another consumer's operation.
var errNotFound = fault.New(fault.NotFound, "there is no such operation")

const columns = `id, coalesce(consumer_id, ''), kind, async, idempotency_key, change, domain, license_id, state,
	license, error, created_at, finished_at, actor, account, coalesce(claim, ''), lease,
	settle_at IS NOT NULL, greatest(settle_at - now(), '0'), needless`

// storedChange is the column change.
type storedChange struct {
	license.Change
	Before *license.License `json:"before,omitzero"`
}

func scan(row pgx.Row) (Operation, error) {
	var op Operation
	var change storedChange
	err := row.Scan(&op.ID, &op.ConsumerID, &op.Kind, &op.Async, &op.Key, &change, &op.Domain, &op.LicenseID, &op.State,
		&op.License, &op.Error, &op.CreatedAt, &op.FinishedAt, &op.actor, &op.account, &op.claim, &op.lease, &op.wasSent, &op.unsettled, &op.Needless)
	op.Change, op.before = change.Change, change.Before
	if errors.Is(err, pgx.ErrNoRows) {
		err = errNotFound
	}
	return op, err
}

func collect(rows pgx.Rows) ([]Operation, error) {
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (Operation, error) { return scan(row) })
}

func (j *Journal) get(ctx context.Context, id string) (Operation, error) {
	return scan(j.db.QueryRow(ctx, `SELECT `+columns+` FROM operations WHERE id = $1`, id))
}

// Get returns one of a consumer's operations.
func (j *Journal) Get(ctx context.Context, consumerID, id string) (Operation, error) {
	return scan(j.db.QueryRow(ctx, `SELECT `+columns+` FROM operations WHERE id = $1 AND consumer_id = $2`, id, consumerID))
}

// Unresolved is a filter for the statuses pending and needs_review together.
const Unresolved = "unresolved"

// Query selects a page of operations. An empty filter matches all.
type Query struct {
	ConsumerID string
	Status     string
	After      cursor.Cursor
	Limit      int
}

// shownStatus is a state as the API names it. Two indexes have this expression.
const shownStatus = `CASE WHEN finished_at IS NULL AND state <> 'needs_review' THEN 'pending' ELSE state END`

// List returns the operations that match, newest first.
func (j *Journal) List(ctx context.Context, q Query) (cursor.Page[Operation], error) {
	var w postgres.Where
	var sql string
	switch q.Status {
	case "", Pending, string(NeedsReview), string(Succeeded), string(Failed), string(Canceled):
		sql = q.page(&w, q.Status)
	case Unresolved:
		pending := q.page(&w, Pending)
		w = postgres.Where{Args: w.Args}
		sql = postgres.Merge(pending, q.page(&w, string(NeedsReview)), q.Limit)
	default:
		return cursor.Page[Operation]{}, fault.Invalid("status", "must be pending, succeeded, failed, canceled, needs_review or unresolved")
	}
	rows, _ := j.db.Query(ctx, sql, w.Args...)
	ops, err := collect(rows)
	return cursor.Cut(ops, q.Limit, Operation.Cursor), err
}

// page returns the statement for the operations with one status, or with any.
func (q Query) page(w *postgres.Where, status string) string {
	if q.ConsumerID != "" {
		w.Seek("consumer_id", q.ConsumerID)
	}
	if status != "" {
		w.Seek(shownStatus, status)
	}
	clauses, _ := w.NewestFirst(q.After, q.Limit)
	return `SELECT ` + columns + ` FROM operations` + clauses
}

// Backlog is the unresolved operations in one state.
type Backlog struct {
	State State
	Count int
	// Oldest is the age of the first to have been asked for.
	Oldest time.Duration
}

// Backlog returns an entry for each unresolved state, even one with no operation.
func (j *Journal) Backlog(ctx context.Context) ([]Backlog, error) {
	rows, _ := j.db.Query(ctx, `
		SELECT s, count(id), coalesce(now() - min(created_at), '0')
		FROM unnest($1::text[]) s LEFT JOIN operations ON state = s AND finished_at IS NULL GROUP BY s`,
		[]State{Queued, Checking, Sent, Unknown, NeedsReview})
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Backlog])
}

// Prune deletes the operations that finished before the given time.
func (j *Journal) Prune(ctx context.Context, before time.Time) error {
	return postgres.Prune(ctx, j.db, "operations", "created_at < $1 AND finished_at < $1", before)
}
