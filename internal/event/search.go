package event

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/field/cursor"
	"keyward/internal/platform/postgres"
)

// MaxSifted is how many events one page of Sift looks through.
const MaxSifted = 20_000

// Sieve narrows a Query further. Its zero value lets every event through.
type Sieve struct {
	// Text is part of a name, domain, email or reference, or of the name of who acted.
	Text string
	// From is included, and Until is not.
	From, Until time.Time
}

// hasText looks for a parameter. Postgres reads no field of JSON that holds a NUL, as metadata may.
const hasText = `(SELECT strpos(lower(concat_ws(E'\n', name, domains, email, reference, actor->>'token_name', actor->>'consumer_name')), lower(%s)) > 0
	FROM json_to_record(replace(details::text, '\u0000', '\u0020')::json) AS d (name text, domains text, email text, reference text))`

// Sift is Search with a sieve. No index has the text, so a page ends early
// after MaxSifted events, and its Next goes on from there.
func (t Trail) Sift(ctx context.Context, q Query, s Sieve) (page cursor.Page[Event], _ error) {
	if s == (Sieve{}) {
		return t.Search(ctx, q)
	}
	clauses, args, place, err := s.candidates(q)
	if err == nil {
		err = t.Number(ctx)
	}
	if err != nil {
		return page, err
	}
	passes := postgres.Where{Args: args}
	passes.Filter("type = %s", string(q.Type))
	s.within(&passes)
	passes.Filter(hasText, s.Text)
	// The last candidate comes back even if it does not pass, to say where the search stopped.
	rows, _ := t.db.Query(ctx, fmt.Sprintf(`
		SELECT %s, passes, n = %d FROM (
			SELECT *, %s AS passes, row_number() OVER () AS n FROM (SELECT * FROM events %s) candidates) sifted
		WHERE passes OR n = %[2]d LIMIT %[5]d`, columns, MaxSifted, passes.Condition(), clauses, q.Limit+1), passes.Args...)
	var stopped cursor.Cursor
	var found []Event
	_, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (e Event, err error) {
		var passed, last bool
		if err = row.Scan(append(e.fields(), &passed, &last)...); passed {
			found = append(found, e)
		}
		if last {
			stopped = place(e)
		}
		return e, err
	})
	if page = cursor.Cut(found, q.Limit, place); page.Next.IsZero() {
		page.Next = stopped
	}
	return page, err
}

// candidates returns the clauses that read MaxSifted events from the best index, and
// how to name a place in it.
func (s Sieve) candidates(q Query) (clauses string, args []any, place func(Event) cursor.Cursor, _ error) {
	if q.SubjectID != "" || (s.From.IsZero() && s.Until.IsZero()) {
		w, err := q.where("<")
		return w.Page(MaxSifted-1, postgres.Descending, "position"), w.Args, Event.cursor, err
	}
	w, _ := Query{ConsumerID: q.ConsumerID}.where("<")
	// Of two upper bounds, Postgres may start at the further one.
	if !q.After.IsZero() && (s.Until.IsZero() || q.After.Time().Before(s.Until)) {
		s.Until = time.Time{}
	} else {
		q.After = cursor.Cursor{}
	}
	s.within(&w)
	clauses, args = w.NewestFirst(q.After, MaxSifted-1)
	return clauses, args, func(e Event) cursor.Cursor { return cursor.At(e.CreatedAt, e.ID) }, q.Type.check()
}

func (s Sieve) within(w *postgres.Where) {
	if !s.From.IsZero() {
		w.Beyond("created_at", ">=", s.From)
	}
	if !s.Until.IsZero() {
		w.Beyond("created_at", "<", s.Until)
	}
}
