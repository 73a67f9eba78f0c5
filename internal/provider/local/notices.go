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

// notice is an event that the passing of time causes, once for each expiry date.
type notice struct {
	event event.Type
	// column holds the expiry date for which the event was last recorded.
	column string
	// The event is due once the SQL expression date is no later than the expression by.
	date, by string
}

var (
	expiredNotice  = notice{event: event.LicenseExpired, column: "expired_noticed", date: endsAt, by: "now()"}
	expiringNotice = notice{event: event.LicenseExpiring, column: "expiring_noticed", date: "l.expires_at", by: "now() + interval '168 hours'"}
)

// Notice records an event for each license that expires within a week, and for each that has expired.
// Replicas that run it at the same time take different licenses.
func (r Registry) Notice(ctx context.Context) error {
	for {
		expired, err := r.notice(ctx, expiredNotice)
		if err != nil {
			return err
		}
		expiring, err := r.notice(ctx, expiringNotice)
		if err != nil || max(expired, expiring) < noticeBatch {
			return err
		}
	}
}

// notice records one batch of events, and returns how many licenses were due.
func (r Registry) notice(ctx context.Context, n notice) (count int, err error) {
	due := fmt.Sprintf(`SELECT id FROM licenses l
		WHERE %[1]s > notices_after AND expires_at IS DISTINCT FROM %[2]s AND %[1]s <= %[3]s ORDER BY %[1]s`, n.date, n.column, n.by)
	// Nearly always no license is due, so look first without opening a transaction.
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
			var consumerID string
			var expired bool
			l, err := scan(rows, &consumerID, &expired)
			if err != nil {
				rows.Close()
				return err
			}
			count++
			// After downtime, a license may have expired before its warning was recorded. The warning would then mislead.
			if expired == (n.event == event.LicenseExpired) {
				found = append(found, owned{License: l, consumerID: consumerID})
			}
		}
		if err := rows.Err(); err != nil {
			return err
		}
		for _, l := range found {
			if err := record(ctx, tx, l.consumerID, l.License, event.Event{Type: n.event}); err != nil {
				return err
			}
		}
		return nil
	})
	return count, err
}
