package postgres

import (
	"fmt"
	"strings"

	"keyward/internal/field/cursor"
)

// Where builds the conditions of a filtered list. Leaving out the filters that
// are not in use gives each combination a plan of its own, which a catch-all
// "$1 IS NULL OR ..." would not. Values only ever travel as parameters.
type Where struct {
	conditions []string
	Args       []any
}

// And adds a condition with one %s for each value.
func (w *Where) And(condition string, values ...any) {
	placeholders := make([]any, len(values))
	for i, v := range values {
		w.Args = append(w.Args, v)
		placeholders[i] = fmt.Sprintf("$%d", len(w.Args))
	}
	w.conditions = append(w.conditions, fmt.Sprintf(condition, placeholders...))
}

// Filter adds a condition on a value, unless the value is empty.
func (w *Where) Filter(condition, value string) {
	if value != "" {
		w.And(condition, value)
	}
}

// Page returns the rest of a statement that reads one row more than the limit,
// for cursor.Cut.
func (w *Where) Page(order string, limit int) string {
	where := "true"
	if len(w.conditions) > 0 {
		where = strings.Join(w.conditions, " AND ")
	}
	return fmt.Sprintf(" WHERE %s ORDER BY %s LIMIT %d", where, order, limit+1)
}

// NewestFirst is Page for the rows that follow a cursor of created_at and id. It
// also returns the statement's arguments, to which the cursor adds.
func (w *Where) NewestFirst(after cursor.Cursor, limit int) (clauses string, args []any) {
	if !after.IsZero() {
		w.And("(created_at, id) < (%s, %s)", after.Time(), after.ID)
	}
	return w.Page("created_at DESC, id DESC", limit), w.Args
}
