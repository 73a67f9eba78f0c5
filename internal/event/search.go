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

// Sieve adds filters on text and time to a Query. Its zero value matches every event.
type Sieve struct {
	// Pattern is a field.Pattern. It finds part of a name, domain, email, reference or fingerprint, or of the
	// name or request id of who acted. An event also goes by what its subject is called now.
	Pattern string
	// From is included, and Until is not.
	From, Until time.Time
}

// namesIn is the SQL for the texts in an event's details that a search looks at. Metadata may hold a NUL,
// and Postgres refuses to read any field of such JSON, so each NUL is first replaced with a space.
func namesIn(details string) string {
	return `(SELECT concat_ws(E'\x01', name, domains, email, reference, fingerprint, before->>'name', before->>'domains', before->>'email')
		FROM json_to_record(replace(` + details + `::text, '\u0000', '\u0020')::json)
			AS d (name text, domains text, email text, reference text, fingerprint text, before json))`
}

// latestDetails are those of the latest event of a candidate's subject, unless that is the candidate itself.
// A few types of event name nothing, so a few events are passed over.
const latestDetails = `(SELECT details FROM (
		SELECT details FROM events WHERE consumer_id = candidates.consumer_id AND subject_id BETWEEN candidates.subject_id AND candidates.subject_id
			AND position > candidates.position ORDER BY subject_id DESC, position DESC LIMIT 5) latest
	WHERE strpos(details::text, '"name":') > 0 LIMIT 1)`

// hasPattern is the condition for Sieve.Pattern.
var hasPattern = `concat_ws(E'\x01', actor->>'token_name', actor->>'consumer_name', actor->>'request_id', ` +
	namesIn("details") + `, ` + namesIn(latestDetails) + `) ~ %s`

// Sift is Search with the sieve's further filters. No index covers the text, so a
// page ends early after MaxSifted events, and its Next continues from there.
func (t Trail) Sift(ctx context.Context, q Query, s Sieve) (cursor.Page[Event], error) {
	if s == (Sieve{}) {
		return t.Search(ctx, q)
	}
	candidates, err := s.candidates(q)
	if err != nil {
		return cursor.Page[Event]{}, err
	}
	if err := t.Number(ctx); err != nil {
		return cursor.Page[Event]{}, err
	}
	filter := postgres.Where{Args: candidates.args}
	filter.Filter("type = %s", string(q.Type))
	s.addTimeRange(&filter)
	filter.Filter(hasPattern, s.Pattern)
	// The last candidate is returned even if it does not match, to show where the search stopped.
	rows, _ := t.db.Query(ctx, fmt.Sprintf(`
		SELECT %s, matches, n = %d FROM (
			SELECT *, %s AS matches, row_number() OVER () AS n FROM (SELECT * FROM events %s) candidates) sifted
		WHERE matches OR n = %[2]d LIMIT %[5]d`, columns, MaxSifted, filter.Condition(), candidates.clauses, q.Limit+1), filter.Args...)
	scan := func(row pgx.Row, more ...any) (e Event, err error) {
		err = row.Scan(append(e.fields(), more...)...)
		return e, err
	}
	return postgres.CollectSifted(rows, q.Limit, scan, candidates.cursorOf)
}

// indexScan reads up to MaxSifted events in the order of one index.
type indexScan struct {
	// clauses are the SQL from WHERE to LIMIT, and args are their parameters.
	clauses string
	args    []any
	// cursorOf returns the cursor that continues the scan after an event.
	cursorOf func(Event) cursor.Cursor
}

// candidates chooses the index to read. That is the index on time if the sieve has
// a time range and the query has no subject, and an index on position otherwise.
func (s Sieve) candidates(q Query) (indexScan, error) {
	const limit = MaxSifted - 1 // A page's clauses read one row more than its limit.
	if q.SubjectID != "" || (s.From.IsZero() && s.Until.IsZero()) {
		w, err := q.where("<")
		if err != nil {
			return indexScan{}, err
		}
		clauses := w.Page(limit, postgres.Descending, "position")
		return indexScan{clauses: clauses, args: w.Args, cursorOf: Event.cursor}, nil
	}

	if err := q.Type.check(); err != nil {
		return indexScan{}, err
	}
	w, err := Query{ConsumerID: q.ConsumerID}.where("<")
	if err != nil {
		return indexScan{}, err
	}
	// The cursor and Until are both upper bounds. Given both, Postgres may start at
	// the later one and read rows for nothing, so only the earlier one is kept.
	if !q.After.IsZero() && (s.Until.IsZero() || q.After.Time().Before(s.Until)) {
		s.Until = time.Time{}
	} else {
		q.After = cursor.Cursor{}
	}
	s.addTimeRange(&w)
	clauses, args := w.NewestFirst(q.After, limit)
	byTime := func(e Event) cursor.Cursor { return cursor.At(e.CreatedAt, e.ID) }
	return indexScan{clauses: clauses, args: args, cursorOf: byTime}, nil
}

func (s Sieve) addTimeRange(w *postgres.Where) {
	if !s.From.IsZero() {
		w.Beyond("created_at", ">=", s.From)
	}
	if !s.Until.IsZero() {
		w.Beyond("created_at", "<", s.Until)
	}
}
