package event

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/fault"
	"keyward/internal/field/cursor"
	"keyward/internal/platform/postgres"
)

// NumberEvery is how often Number should run, so that no reader meets a backlog.
const NumberEvery = time.Second

// cursorID marks a cursor that holds a position in the trail.
const cursorID = "event"

// ErrNotFound is also the answer for another consumer's event.
var ErrNotFound = fault.New(fault.NotFound, "there is no such event")

// Trail reads events.
type Trail struct{ db *postgres.DB }

// NewTrail returns the trail in a database.
func NewTrail(db *postgres.DB) Trail { return Trail{db: db} }

const columns = `id, type, consumer_id, subject_id, actor, details, created_at, coalesce(position, 0)`

func (e *Event) fields() []any {
	return []any{&e.ID, &e.Type, &e.ConsumerID, &e.SubjectID, &e.Actor, &e.Details, &e.CreatedAt, &e.position}
}

func scan(row pgx.CollectableRow) (e Event, err error) {
	err = row.Scan(e.fields()...)
	return e, err
}

func (e Event) cursor() cursor.Cursor { return cursor.Cursor{Micros: e.position, ID: cursorID} }

// Get returns one event.
func (t Trail) Get(ctx context.Context, id string) (Event, error) {
	rows, _ := t.db.Query(ctx, `SELECT `+columns+` FROM events WHERE id = $1`, id)
	e, err := pgx.CollectOneRow(rows, scan)
	if errors.Is(err, pgx.ErrNoRows) {
		err = ErrNotFound
	}
	return e, err
}

// Number gives each committed event its position in the trail. Transactions commit
// out of order, so a position given at insert could land behind a reader's cursor.
func (t Trail) Number(ctx context.Context) error {
	if t.db.CheckCommits() != nil {
		return nil //nolint:nilerr // While nothing can commit, readers still get the events that have their positions.
	}
	_, err := t.db.Exec(ctx, `SELECT number_events()`)
	return err
}

// Query selects a page of events. An empty filter matches all.
type Query struct {
	ConsumerID string
	SubjectID  string
	Type       Type
	After      cursor.Cursor
	Limit      int
}

// Poll returns the events after the cursor, oldest first. The page's Next is
// never zero: it is where to ask again, even if nothing has happened yet.
func (t Trail) Poll(ctx context.Context, q Query) (cursor.Page[Event], error) {
	page, err := t.read(ctx, q, ">", postgres.Ascending)
	page.Next = Event{position: q.After.Micros}.cursor()
	if n := len(page.Items); n > 0 {
		page.Next = page.Items[n-1].cursor()
	}
	return page, err
}

// Search returns the events before the cursor, newest first.
func (t Trail) Search(ctx context.Context, q Query) (cursor.Page[Event], error) {
	return t.read(ctx, q, "<", postgres.Descending)
}

func (t Trail) read(ctx context.Context, q Query, comparison string, d postgres.Direction) (cursor.Page[Event], error) {
	w, err := q.where(comparison)
	if err != nil {
		return cursor.Page[Event]{}, err
	}
	if err := t.Number(ctx); err != nil {
		return cursor.Page[Event]{}, err
	}
	rows, _ := t.db.Query(ctx, `SELECT `+columns+` FROM events`+w.Page(q.Limit, d, "position"), w.Args...)
	events, err := pgx.CollectRows(rows, scan)
	return cursor.Cut(events, q.Limit, Event.cursor), err
}

func (t Type) check() error {
	if t != "" && !slices.Contains(Types(), t) {
		return fault.Invalid("type", "must be a type of event, such as license.created")
	}
	return nil
}

// where returns the query's conditions. The comparison is ">" for the events after
// the cursor, and "<" for those before it.
func (q Query) where(comparison string) (postgres.Where, error) {
	var w postgres.Where
	if err := q.Type.check(); err != nil {
		return w, err
	}
	if !q.After.IsZero() && q.After.ID != cursorID {
		return w, cursor.ErrInvalid
	}
	w.And("position IS NOT NULL")
	if q.ConsumerID != "" {
		w.Seek("consumer_id", q.ConsumerID)
	}
	if q.SubjectID != "" {
		w.Seek("subject_id", q.SubjectID)
		w.Filter("type = %s", string(q.Type))
	} else if q.Type != "" {
		w.Seek("type", string(q.Type))
	}
	if !q.After.IsZero() {
		w.Beyond("position", comparison, q.After.Micros)
	}
	return w, nil
}

// Prune deletes the events from before the given time, except those that are still
// queued for a webhook. Positions are never reused, so every cursor stays valid.
func (t Trail) Prune(ctx context.Context, before time.Time) error {
	// Positions follow time closely, so only the start of the trail has to be read.
	return postgres.Prune(ctx, t.db, "events", `id = ANY(ARRAY(
		SELECT id FROM (SELECT id, created_at FROM events WHERE position IS NOT NULL ORDER BY position LIMIT 10000) oldest
		WHERE created_at < $1
		EXCEPT SELECT event_id FROM webhook_deliveries))`, before)
}
