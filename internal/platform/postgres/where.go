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

// Seek keeps the rows in which a column or an expression has a value. An index
// must have the one or two that are sought, and then the columns of the order.
//
// The page is read from that index, whatever the statistics say. They describe
// the average tenant, and would have Postgres walk another index past everyone
// else's rows, or fetch all of a large tenant's to sort them.
func (w *Where) Seek(column string, value any) {
	w.keys = append(w.keys, key{column, w.hidden(value)})
}

// Beyond keeps the rows that follow a cursor: those whose column compares so with a value.
func (w *Where) Beyond(column, operator string, value any) {
	w.conditions = append(w.conditions, column+" "+operator+" "+w.hidden(value))
}

func (w *Where) parameter(value any) string {
	w.Args = append(w.Args, value)
	return fmt.Sprintf("$%d", len(w.Args))
}

// hidden is a parameter that the planner cannot look up in its statistics, so a
// custom plan is the same as the generic one.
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
	conditions, count := slices.Clone(w.conditions), fmt.Sprint(limit+1)
	for i, k := range slices.Backward(w.keys) {
		// With a plain "=" the planner would drop the key from the order, which other indexes could
		// then give. Before Postgres 17, only an index's first column keeps its order under ANY.
		condition := "%[1]s = ANY(ARRAY[%[2]s])"
		if i > 0 {
			condition = "%[1]s BETWEEN %[2]s AND %[2]s"
		}
		conditions = append(conditions, fmt.Sprintf(condition, k.column, k.value))
		order = slices.Concat([]string{k.column}, order)
	}
	if len(w.keys) > 0 {
		// An unknown limit is taken for a tenth of the matches, so sorting them all never pays.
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
