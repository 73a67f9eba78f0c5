package operation

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"keyward/internal/fault"
	"keyward/internal/field/cursor"
	"keyward/internal/license"
	"keyward/internal/platform/postgres"
)

// Unresolved is a filter for the statuses pending and needs_review together.
const Unresolved = "unresolved"

// Query selects a page of operations. An empty filter matches all.
type Query struct {
	ConsumerID string
	Status     string
	ID         string
	// Key is an Idempotency-Key.
	Key string
	// Domain is a production domain or a URL, with or without www.
	Domain string
	After  cursor.Cursor
	Limit  int
}

// shownStatus is State.Status in SQL. Two indexes have this expression.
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

// page returns the SELECT for one page of the operations with a status. An empty status matches
// all.
func (q Query) page(w *postgres.Where, status string) string {
	from := "operations"
	claim := license.Claim(q.Domain)
	// OFFSET 0 makes Postgres find the rows by their id or key, and not by another filter's index.
	if q.ID != "" {
		w.Args = append(w.Args, q.ID)
		from = fmt.Sprintf(`(SELECT * FROM operations WHERE id = $%d OFFSET 0) operations`, len(w.Args))
	} else if q.Key != "" {
		w.Args = append(w.Args, q.Key)
		from = fmt.Sprintf(`(SELECT * FROM operations WHERE idempotency_key = $%d AND idempotency_key <> '' OFFSET 0) operations`, len(w.Args))
	}
	if q.ConsumerID != "" {
		w.Seek("consumer_id", q.ConsumerID)
	}
	if claim != "" {
		w.Seek(siteOf("domain"), claim)
		w.Filter(shownStatus+" = %s", status)
	} else if status != "" {
		w.Seek(shownStatus, status)
	}
	clauses, _ := w.NewestFirst(q.After, q.Limit)
	return `SELECT ` + columns + ` FROM ` + from + clauses
}

// OfRequests maps request ids to the ids of the operations that those requests started.
func (j *Journal) OfRequests(ctx context.Context, requestIDs []string) (map[string]string, error) {
	found := map[string]string{}
	var request, id string
	rows, _ := j.db.Query(ctx, `
		SELECT request, id FROM unnest($1::text[]) request,
			LATERAL (SELECT id FROM operations WHERE actor->>'request_id' = request OFFSET 0) started`, requestIDs)
	_, err := pgx.ForEachRow(rows, []any{&request, &id}, func() error {
		found[request] = id
		return nil
	})
	return found, err
}
