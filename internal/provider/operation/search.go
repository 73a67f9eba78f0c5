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
	// Domain is a production domain or a URL, with or without www.
	Domain string
	After  cursor.Cursor
	Limit  int
}

// Two indexes have each of these expressions.
const (
	// shownStatus is a state as the API names it.
	shownStatus = `CASE WHEN finished_at IS NULL AND state <> 'needs_review' THEN 'pending' ELSE state END`
	// site is license.Claim of the domain.
	site = `regexp_replace(domain, '^www\.', '')`
)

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
	from, claim := "operations", license.Claim(q.Domain)
	if q.ID != "" {
		// OFFSET keeps the other filters' indexes out of the look-up.
		w.Args = append(w.Args, q.ID)
		from = fmt.Sprintf(`(SELECT * FROM operations WHERE id = $%d OFFSET 0) operations`, len(w.Args))
	}
	if q.ConsumerID != "" {
		w.Seek("consumer_id", q.ConsumerID)
	}
	if claim != "" {
		w.Seek(site, claim)
		w.Filter(shownStatus+" = %s", status)
	} else if status != "" {
		w.Seek(shownStatus, status)
	}
	clauses, _ := w.NewestFirst(q.After, q.Limit)
	return `SELECT ` + columns + ` FROM ` + from + clauses
}

// OfRequests returns, by the id of each request that started an operation, that operation's id.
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
