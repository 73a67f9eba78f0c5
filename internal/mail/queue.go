package mail

import (
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"keyward/internal/platform/postgres"
	"keyward/internal/platform/smtp"
)

// The queue is the waiting rows of the table mails.
//
// A replica claims a mail by counting an attempt and moving the due time to the end of a lease. If the replica
// freezes or dies, the mail falls due again. Every later write checks the count, so a replica that wakes up
// cannot change a mail that it has lost.

const (
	// leaseDuration covers the wait for a free connection, the sending, and the statements around them.
	leaseDuration = 3 * smtp.Timeout
	// maxWait is how long a mail is tried. After that it is never sent. The time starts again when a lock-out ends.
	maxWait = 72 * time.Hour
	// retention is how long a mail stays in the log, or is held. It must exceed RemindBefore, or a reminder could be repeated.
	retention = 30 * 24 * time.Hour
)

// claim is a mail that this replica has leased.
type claim struct {
	id         uuid.UUID
	consumerID string
	kind       Kind
	recipient  string
	endsAt     *time.Time
	attempt    int
	overdue    bool
}

// outcome is what an attempt has come to.
type outcome struct {
	state       State
	recipient   string
	reason      string
	serverFault bool
	// delay is the time until a waiting mail is due again.
	delay time.Duration
}

// dueLanes finds the lanes that have a mail due. A lane is one consumer's mail of one kind. The recursive query
// jumps from each lane's earliest mail to the next lane's, so its cost does not grow with a backlog.
// The mail of a consumer that is locked out is held.
const dueLanes = `
	WITH RECURSIVE earliest (consumer_id, kind, due_at) AS (
		SELECT '' COLLATE "C", '' COLLATE "C", 'infinity'::timestamptz
		UNION ALL
		SELECT next.* FROM earliest e, LATERAL (
			SELECT consumer_id, kind, due_at FROM mails WHERE state = 'waiting' AND (consumer_id, kind) > (e.consumer_id, e.kind)
			ORDER BY consumer_id, kind, due_at LIMIT 1) next)
	SELECT consumer_id, kind FROM earliest WHERE due_at <= now() AND (SELECT active FROM consumers WHERE id = consumer_id)`

// claimNext leases the oldest mail of a lane that it draws by lot. A backlog thus delays neither another
// consumer's mail, nor its own consumer's mail of another kind. It fails with pgx.ErrNoRows if nothing is due.
func (s *Service) claimNext(ctx context.Context) (claim, error) {
	var c claim
	if err := s.db.QueryRow(ctx, dueLanes+` ORDER BY random() LIMIT 1`).Scan(&c.consumerID, &c.kind); err != nil {
		return c, err
	}
	err := pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		return tx.QueryRow(ctx, `
			UPDATE mails SET attempts = attempts + 1, due_at = now() + $3::interval
			WHERE id = (SELECT id FROM mails WHERE state = 'waiting' AND consumer_id = $1 AND kind = $2 AND due_at <= now()
				ORDER BY due_at LIMIT 1 FOR UPDATE SKIP LOCKED)
			RETURNING id, recipient, ends_at, attempts,
				greatest(created_at, (SELECT let_in_at FROM consumers WHERE id = $1)) < now() - $4::interval`,
			c.consumerID, c.kind, leaseDuration, maxWait).Scan(&c.id, &c.recipient, &c.endsAt, &c.attempt, &c.overdue)
	})
	return c, err
}

// settle ends a claim.
func (s *Service) settle(ctx context.Context, c claim, o outcome) error {
	return s.exec(ctx, `
		UPDATE mails SET state = $3, recipient = $4, error = $5, server_fault = $6, due_at = now() + $7::interval, updated_at = now()
		WHERE id = $1 AND attempts = $2`, c.id, c.attempt, o.state, o.recipient, o.reason, o.serverFault, o.delay)
}

// release ends a claim that has led to no result, and makes the mail due again.
func (s *Service) release(ctx context.Context, c claim) error {
	return s.exec(ctx, `UPDATE mails SET due_at = now() WHERE id = $1 AND attempts = $2`, c.id, c.attempt)
}

// drop deletes a claimed mail that is not needed.
func (s *Service) drop(ctx context.Context, c claim) error {
	return s.exec(ctx, `DELETE FROM mails WHERE id = $1 AND attempts = $2`, c.id, c.attempt)
}

// giveUp fails a claimed mail that has waited too long, and keeps the reason for its last failure.
func (s *Service) giveUp(ctx context.Context, c claim) error {
	return s.exec(ctx, `
		UPDATE mails SET state = 'failed', error = coalesce(nullif(error, ''), 'it could not be sent within three days'), updated_at = now()
		WHERE id = $1 AND attempts = $2`, c.id, c.attempt)
}

func (s *Service) exec(ctx context.Context, sql string, args ...any) error {
	return pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, sql, args...)
		return err
	})
}

// Prune deletes old mail from the log. Without a server nothing claims mail, so Prune then also gives up
// the mail that has waited too long.
func (s *Service) Prune(ctx context.Context) error {
	if !s.HasServer() {
		const batch = 5000
		err := s.exec(ctx, `
			UPDATE mails SET state = 'failed', error = 'this Keyward had no SMTP_URL', server_fault = false, updated_at = now()
			WHERE id = ANY(ARRAY(SELECT id FROM mails WHERE state = 'waiting' AND created_at < now() - $1::interval LIMIT $2 FOR UPDATE SKIP LOCKED))`,
			maxWait, batch)
		if err != nil {
			return err
		}
	}
	return postgres.Prune(ctx, s.db, "mails", "created_at < now() - $1::interval", retention)
}
