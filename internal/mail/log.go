package mail

import (
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"keyward/internal/field/cursor"
	"keyward/internal/platform/postgres"
)

// Entry is a mail as the log shows it.
type Entry struct {
	ID        string
	Kind      Kind
	LicenseID string
	Recipient string
	State     State
	// Error is why the latest attempt failed. With ServerFault, it is about the mail server, and is for operators only.
	Error       string
	ServerFault bool
	DueAt       time.Time
	CreatedAt   time.Time
}

// Query chooses a page of a consumer's mail.
type Query struct {
	ConsumerID string
	// LicenseID leaves out the mail that is not about this license, unless it is empty.
	LicenseID string
	// OnlyFailures leaves out the mail that was sent, or has not been tried.
	OnlyFailures bool
	After        cursor.Cursor
	Limit        int
}

// List returns a page of the log, newest first.
func (s *Service) List(ctx context.Context, q Query) (cursor.Page[Entry], error) {
	var where postgres.Where
	where.Filter("consumer_id = %s", q.ConsumerID)
	where.Filter("license_id = %s", q.LicenseID)
	if q.OnlyFailures {
		where.And("error <> ''")
	}
	if !q.After.IsZero() {
		id, err := uuid.Parse(q.After.ID)
		if err != nil {
			return cursor.Page[Entry]{}, cursor.ErrInvalid
		}
		where.And("(created_at, id) < (%s, %s)", q.After.Time(), id)
	}
	clauses, args := where.NewestFirst(cursor.Cursor{}, q.Limit)
	rows, _ := s.db.Query(ctx, `SELECT id, kind, coalesce(license_id, ''), recipient, state, error, server_fault, due_at, created_at
		FROM mails`+clauses, args...)
	entries, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Entry])
	return cursor.Cut(entries, q.Limit, func(e Entry) cursor.Cursor { return cursor.At(e.CreatedAt, e.ID) }), err
}

// maxTroubles is how many consumers Troubles names.
const maxTroubles = 1000

// Trouble is a consumer whose mail does not go out.
type Trouble struct {
	ConsumerID, ConsumerName string
	// Retrying counts the mails that wait after a failure. Failed counts those that were given up in the last hour.
	Retrying, Failed int
	// Error is the reason for the latest failure.
	Error string
}

// Troubles returns the consumers with the most failures. Without a server, it returns consumers that have a
// sender, and counts nothing.
func (s *Service) Troubles(ctx context.Context) ([]Trouble, error) {
	sql := `SELECT id, name, 0, 0, '' FROM consumers c WHERE ` + sendsMail + ` ORDER BY name`
	if s.HasServer() {
		sql = `SELECT c.id, c.name, count(*) FILTER (WHERE state = 'waiting') AS retrying, count(*) FILTER (WHERE state = 'failed') AS failed,
				(array_agg(error ORDER BY state = 'failed', m.updated_at DESC))[1]
			FROM mails m JOIN consumers c ON c.id = m.consumer_id
			WHERE error <> '' AND c.active AND (state = 'waiting' OR m.updated_at > now() - interval '1 hour')
			GROUP BY c.id ORDER BY retrying DESC, failed DESC`
	}
	rows, _ := s.db.Query(ctx, sql+` LIMIT $1`, maxTroubles)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Trouble])
}
