package mail

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// A license's column reminders_after says that its dates up to that time need no reminder. Remind moves it
// a week ahead once it has looked at a date, whether or not it queued a mail. So no backlog builds up while
// mail is off. An edit moves it back to the present, and an import moves it ahead.

const (
	// RemindEvery is how often each replica calls Remind.
	RemindEvery = time.Second
	// RemindBefore is how long before a date its reminder is queued.
	RemindBefore = 7 * 24 * time.Hour
	// remindBatch keeps the licenses of one transaction locked only briefly.
	remindBatch = 100
)

// needsReminder is the condition under which the license l should get the reminder m. It is checked when the
// mail is queued, and again when it is sent. Nobody has verified the address of a license that has trial_of.
// A payment service says nothing of an imported subscription before it renews, so its id is the only sign of it.
const needsReminder = `(m.ends_at > now() AND l.email <> '' AND NOT l.suspended AND l.trial_of = ''
	AND CASE m.kind WHEN 'expiry' THEN l.expires_at = m.ends_at
		ELSE l.updates_until = m.ends_at AND (l.expires_at IS NULL OR l.expires_at > m.ends_at) END
	AND NOT coalesce(l.renews, starts_with(l.reference, 'sub_')))`

// Remind queues a reminder for each expiry, and each end of updates, that has come within RemindBefore.
// Replicas that run it at the same time take different licenses.
func (s *Service) Remind(ctx context.Context) error {
	for {
		expiries, err := s.remind(ctx, "expires_at")
		if err != nil {
			return err
		}
		updates, err := s.remind(ctx, "updates_until")
		if err != nil || max(expiries, updates) < remindBatch {
			return err
		}
	}
}

// remind takes one batch of the licenses whose date in a column has come near, and returns its size. It looks
// at both dates of each license, because the two share reminders_after.
func (s *Service) remind(ctx context.Context, column string) (count int, err error) {
	near := `SELECT id, reminders_after FROM licenses
		WHERE ` + column + ` > reminders_after AND ` + column + ` <= now() + $1::interval ORDER BY ` + column
	// Nearly always no license is due, so look first without opening a transaction.
	if tag, err := s.db.Exec(ctx, near+` LIMIT 1`, RemindBefore); err != nil || tag.RowsAffected() == 0 {
		return 0, err
	}
	err = pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		return tx.QueryRow(ctx, `
			WITH near AS (`+near+` LIMIT $2 FOR NO KEY UPDATE SKIP LOCKED),
			seen AS (UPDATE licenses SET reminders_after = now() + $1::interval WHERE id = ANY(ARRAY(SELECT id FROM near)) RETURNING *),
			queued AS (
				INSERT INTO mails (consumer_id, kind, license_id, recipient, ends_at)
				SELECT c.id, m.kind, l.id, l.email, m.ends_at
				FROM seen l JOIN near USING (id) JOIN consumers c ON c.id = l.consumer_id,
					LATERAL (VALUES ('expiry', l.expires_at), ('updates', l.updates_until)) m (kind, ends_at)
				WHERE $3 AND m.ends_at > near.reminders_after AND m.ends_at <= l.reminders_after AND `+hasSender+` AND `+needsReminder+`
				ON CONFLICT DO NOTHING)
			SELECT count(*) FROM seen`, RemindBefore, remindBatch, s.HasServer()).Scan(&count)
	})
	return count, err
}
