package secret

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// Column names a database column that stores sealed values. Each value is sealed with its row's id
// column as the owner. Several rows may have copies of one id and value.
type Column struct{ Table, Name string }

// Database is the part of a Postgres pool that Rotate uses.
type Database interface {
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
}

// Rotate re-encrypts every value in the columns with the first key, and returns how many values it
// re-encrypted. It is safe to run while replicas are running, and safe to repeat. It skips the
// values that it cannot decrypt, and names each of them in its error.
func (k Keyring) Rotate(ctx context.Context, db Database, columns ...Column) (int, error) {
	type stored struct {
		ID     string
		Sealed []byte
	}
	var count int
	var unreadable []error
	for _, c := range columns {
		rows, _ := db.Query(ctx, fmt.Sprintf(`SELECT DISTINCT id, %[2]s FROM %[1]s WHERE %[2]s IS NOT NULL`, c.Table, c.Name))
		values, err := pgx.CollectRows(rows, pgx.RowToStructByPos[stored])
		if err != nil {
			return count, err
		}
		// The update matches on the old value, so it does not overwrite a secret that was replaced
		// after it was read.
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
