package operation

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/license"
	"keyward/internal/platform/postgres"
)

// skew allows for a time that another replica's clock gave. A write that is
// reported needlessly does no harm.
const skew = 2 * time.Second

// History reads the writes that providers have confirmed.
type History struct{ db *postgres.DB }

// NewHistory returns the history in the journal's table.
func NewHistory(db *postgres.DB) History { return History{db: db} }

// Since returns an account's writes since t, oldest first.
func (h History) Since(ctx context.Context, account string, t time.Time) ([]license.Written, error) {
	rows, _ := h.db.Query(ctx, `
		SELECT license_id, license FROM operations
		WHERE account = $1 AND state = 'succeeded' AND finished_at >= now() - $2::interval ORDER BY finished_at`,
		account, time.Since(t)+skew)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[license.Written])
}
