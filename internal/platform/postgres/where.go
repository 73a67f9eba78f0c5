package postgres

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"keyward/internal/field/cursor"
)

// Where builds the clauses of a filtered list. Leaving out the filters that
// are not in use gives each combination a plan of its own, which a catch-all
// "$1 IS NULL OR ..." would not. Values only ever travel as parameters.
type Where struct {
	conditions []string
	keys       []key
	Args       []any
}

// key is a leading column of an index, and the SQL of the value sought in it.
type key struct{ column, value string }

// And adds a condition with one %s for each value.
func (w *Where) And(condition string, values ...any) {
	placeholders := make([]any, len(values))
	for i, v := range values {
		placeholders[i] = w.parameter(v)
	}
	w.conditions = append(w.conditions, fmt.Sprintf(condition, placeholders...))
}

// Filter adds a condition on a value, unless the value is empty.
func (w *Where) Filter(condition, value string) {
	if value != "" {
		w.And(condition, value)
	}
}

// Seek keeps the rows in which a column or an expression equals a value. There must be an index
// that starts with the one or two sought columns, followed by the columns of the list's order.
//
// Seek makes Postgres read the page from that index, whatever its statistics say. The statistics
// describe the average tenant. For a very small or very large tenant, they would lead Postgres to
// scan other tenants' rows, or to fetch and sort all of the tenant's own.
func (w *Where) Seek(column string, value any) {
	w.keys = append(w.keys, key{column, w.hidden(value)})
}

// Beyond keeps the rows that follow a cursor, by comparing a column with the cursor's value.
func (w *Where) Beyond(column, operator string, value any) {
	w.conditions = append(w.conditions, column+" "+operator+" "+w.hidden(value))
}

func (w *Where) parameter(value any) string {
	w.Args = append(w.Args, value)
	return fmt.Sprintf("$%d", len(w.Args))
}

// hidden adds a parameter inside a subquery, where the planner cannot see its value. The plan is
// then the same for every value.
func (w *Where) hidden(value any) string {
	cast := "text"
	switch value.(type) {
	case int, int64:
		cast = "bigint"
	case time.Time:
		cast = "timestamptz"
	case uuid.UUID:
		cast = "uuid"
	}
	return fmt.Sprintf("(SELECT %s::%s)", w.parameter(value), cast)
}

// Condition returns what And, Filter and Beyond have added, as one expression.
func (w *Where) Condition() string { return "(" + strings.Join(w.conditions, " AND ") + ")" }

// Direction is that of a list's order.
type Direction string

// The directions.
const (
	Ascending  Direction = " ASC"
	Descending Direction = " DESC"
)

// Page returns the rest of a statement that reads one row more than the limit,
// for cursor.Cut.
func (w *Where) Page(limit int, d Direction, order ...string) string {
	conditions := slices.Clone(w.conditions)
	count := fmt.Sprint(limit + 1)
	for i, k := range slices.Backward(w.keys) {
		// With a plain "=", the planner would drop the column from ORDER BY, and could then choose
		// another index that gives the remaining order. ANY and BETWEEN prevent that. Before
		// Postgres 17, ANY keeps the order only on an index's first column, so later columns use
		// BETWEEN.
		condition := "%[1]s = ANY(ARRAY[%[2]s])"
		if i > 0 {
			condition = "%[1]s BETWEEN %[2]s AND %[2]s"
		}
		conditions = append(conditions, fmt.Sprintf(condition, k.column, k.value))
		order = slices.Concat([]string{k.column}, order)
	}
	if len(w.keys) > 0 {
		// When the planner cannot see the limit, it assumes that a tenth of the rows are wanted.
		// Reading the index in order then always looks cheaper than sorting.
		count = "(SELECT " + count + ")"
	}
	if len(conditions) == 0 {
		conditions = []string{"true"}
	}
	return fmt.Sprintf(" WHERE %s ORDER BY %s%s LIMIT %s", strings.Join(conditions, " AND "), strings.Join(order, string(d)+", "), d, count)
}

// NewestFirst is Page for the rows that follow a cursor of created_at and id. It
// also returns the statement's arguments, to which the cursor adds.
func (w *Where) NewestFirst(after cursor.Cursor, limit int) (clauses string, args []any) {
	return w.InOrder(Descending, "created_at", "id", after, limit)
}

// InOrder is NewestFirst for any column of times, in either direction.
func (w *Where) InOrder(d Direction, at, id string, after cursor.Cursor, limit int) (clauses string, args []any) {
	if !after.IsZero() {
		operator := "<"
		if d == Ascending {
			operator = ">"
		}
		w.And(fmt.Sprintf("(%s, %s) %s (%s, %s)", at, id, operator, w.hidden(after.Time()), w.hidden(after.ID)))
	}
	return w.Page(limit, d, at, id), w.Args
}

// Merge makes one page of two statements that end in NewestFirst and share no
// row. The Where of the second starts with the Args of the first.
func Merge(first, second string, limit int) string {
	return fmt.Sprintf("(%s) UNION ALL (%s) ORDER BY created_at DESC, id DESC LIMIT %d", first, second, limit+1)
}
