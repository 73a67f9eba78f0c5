package local

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/event"
	"keyward/internal/license"
)

const (
	// NoticeEvery is how often Notice should run.
	NoticeEvery = time.Second
	// noticeBatch keeps the licenses of one transaction locked only briefly.
	noticeBatch = 100
)

// notice is an event that the clock causes, once for each expiry date.
type notice struct {
	event event.Type
	// column has the expiry that it was last recorded for.
	column string
	// It is due when date is no later than by.
	date, by string
}

// Notice records the expiries that are near, and those that have come. Replicas
// that do so at once take different licenses.
func (r Registry) Notice(ctx context.Context) error {
	for {
		expired, err := r.notice(ctx, notice{event.LicenseExpired, "expired_noticed", endsAt, "now()"})
		if err != nil {
			return err
		}
		expiring, err := r.notice(ctx, notice{event.LicenseExpiring, "expiring_noticed", "l.expires_at", "now() + interval '168 hours'"})
		if err != nil || max(expired, expiring) < noticeBatch {
			return err
		}
	}
}

// notice returns how many were due.
func (r Registry) notice(ctx context.Context, n notice) (count int, err error) {
	due := fmt.Sprintf(`SELECT id FROM licenses l
		WHERE %[1]s > notices_after AND expires_at IS DISTINCT FROM %[2]s AND %[1]s <= %[3]s ORDER BY %[1]s`, n.date, n.column, n.by)
	// Nearly always none is, and that needs no transaction.
	if tag, err := r.db.Exec(ctx, due+` LIMIT 1`); err != nil || tag.RowsAffected() == 0 {
		return 0, err
	}
	err = pgx.BeginFunc(ctx, r.db, func(tx pgx.Tx) error {
		type owned struct {
			license.License
			consumerID string
		}
		rows, _ := tx.Query(ctx, `UPDATE licenses l SET `+n.column+` = expires_at
			WHERE id = ANY(ARRAY(`+due+` LIMIT $1 FOR NO KEY UPDATE SKIP LOCKED)) RETURNING `+columns+`, consumer_id, `+endsAt+` <= now()`, noticeBatch)
		var found []owned
		for rows.Next() {
			var l owned
			var over bool
			if l.License, err = scan(rows, &l.consumerID, &over); err != nil {
				rows.Close()
				return err
			}
			// After downtime, a warning of what has happened by now would only mislead.
			if count++; over == (n.event == event.LicenseExpired) {
				found = append(found, l)
			}
		}
		err := rows.Err()
		for i := 0; err == nil && i < len(found); i++ {
			err = record(ctx, tx, found[i].consumerID, found[i].License, event.Event{Type: n.event})
		}
		return err
	})
	return count, err
}
