package secret

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/jackc/pgx/v5/pgconn"
)

// Column names a place where sealed values are stored. Its table's id column
// is their owner.
type Column struct{ Table, Name string }

// Database holds the columns.
type Database interface {
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
}

// Rotate seals every value in the columns under the first key, and returns how
// many it sealed. It is safe beside running replicas and safe to repeat. It
// goes on past a value that does not open, and names each in its error.
func (k Keyring) Rotate(ctx context.Context, db Database, columns ...Column) (int, error) {
	type stored struct {
		ID     string
		Sealed []byte
	}
	var count int
	var unreadable []error
	for _, c := range columns {
		rows, _ := db.Query(ctx, fmt.Sprintf(`SELECT id, %[2]s FROM %[1]s WHERE %[2]s IS NOT NULL`, c.Table, c.Name))
		values, err := pgx.CollectRows(rows, pgx.RowToStructByPos[stored])
		if err != nil {
			return count, err
		}
		// Comparing the old value leaves alone a secret that was replaced meanwhile.
		update := fmt.Sprintf(`UPDATE %[1]s SET %[2]s = $3 WHERE id = $1 AND %[2]s = $2`, c.Table, c.Name)
		for _, v := range values {
			plain, err := k.Open(v.ID, v.Sealed)
			if err != nil {
				unreadable = append(unreadable, fmt.Errorf("the %s of %s: %w", c.Name, v.ID, err))
				continue
			}
			if _, err := db.Exec(ctx, update, v.ID, v.Sealed, k.Seal(v.ID, plain)); err != nil {
				return count, err
			}
			count++
		}
	}
	return count, errors.Join(unreadable...)
}
