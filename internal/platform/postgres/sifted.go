package postgres

import (
	"github.com/jackc/pgx/v5"

	"keyward/internal/field/cursor"
)

// CollectSifted reads a page of a search that looks through a bounded number of rows. Each row ends in two
// columns, which scan is given as more: whether the row matches, and whether it has reached the bound. If the
// page is not full by then, its Next continues after that row.
func CollectSifted[T any](rows pgx.Rows, limit int, scan func(row pgx.Row, more ...any) (T, error), cursorOf func(T) cursor.Cursor) (cursor.Page[T], error) {
	defer rows.Close()
	var found []T
	var stoppedAt cursor.Cursor
	for stoppedAt.IsZero() && rows.Next() {
		var matches, last bool
		item, err := scan(rows, &matches, &last)
		if err != nil {
			return cursor.Page[T]{}, err
		}
		if matches {
			found = append(found, item)
		}
		if last {
			stoppedAt = cursorOf(item)
		}
	}
	page := cursor.Cut(found, limit, cursorOf)
	if page.Next.IsZero() {
		page.Next = stoppedAt
	}
	return page, rows.Err()
}
