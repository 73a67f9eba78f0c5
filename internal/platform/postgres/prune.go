package postgres

import (
	"context"
	"fmt"
)

// pruneBatch keeps each delete short, whatever has piled up.
const pruneBatch = 5000

// Prune deletes the rows of a table that meet a condition, one bounded batch at
// a time. Replicas that prune at once take different rows.
func Prune(ctx context.Context, db Querier, table, condition string, args ...any) error {
	sql := fmt.Sprintf(`DELETE FROM %[1]s WHERE ctid = ANY(ARRAY(
		SELECT ctid FROM %[1]s WHERE %[2]s LIMIT %[3]d FOR UPDATE SKIP LOCKED))`, table, condition, pruneBatch)
	for {
		tag, err := db.Exec(ctx, sql, args...)
		if err != nil {
			return fmt.Errorf("prune %s: %w", table, err)
		}
		if tag.RowsAffected() < pruneBatch {
			return nil
		}
	}
}
