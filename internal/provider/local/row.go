package local

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/event"
	"keyward/internal/fault"
	"keyward/internal/license"
	"keyward/internal/platform/postgres"
)

// scan reads a license from the select list in columns. Any further columns go into more.
func scan(row pgx.Row, more ...any) (license.License, error) {
	l := license.License{Terms: &license.Terms{}}
	err := row.Scan(append(ownColumns.targets(&l, &l.Terms.Plan), more...)...)
	if errors.Is(err, pgx.ErrNoRows) {
		return l, license.ErrNotFound
	}
	return l, err
}

// insert stores a new license, and records its event. A license without a CreatedAt is issued now.
func insert(ctx context.Context, tx pgx.Tx, consumerID string, l license.License) (license.License, error) {
	args := columnValues(l)
	args["consumer_id"] = consumerID
	args["id"] = l.ID
	args["created_at"] = nullIfZero(l.CreatedAt)
	l, err := scan(tx.QueryRow(ctx, `
		INSERT INTO licenses AS l (consumer_id, id, created_at, `+writtenColumns+`)
		SELECT id, @id, coalesce(@created_at, now()), `+writtenParameters+`
		FROM consumers WHERE id = @consumer_id AND provider = 'local' FOR KEY SHARE RETURNING `+columns, args))
	switch {
	case errors.Is(err, license.ErrNotFound):
		return l, fault.ErrConsumerChanged
	case postgres.Violates(err, "licenses_key_unique"):
		return l, fault.New(fault.KeyTaken, "another license of this consumer has that key")
	case err != nil:
		return l, err
	}
	return l, record(ctx, tx, consumerID, l, event.Event{Type: event.LicenseCreated})
}

// save replaces a locked license. An expiry before notices_after causes no event, which keeps
// imported licenses quiet. A license that was in force until this write should get its event
// even if the new expiry is far in the past, so the write clears notices_after for such a license.
// Any change may call for a reminder, so the write also has mail.Service.Remind look at the license again.
func save(ctx context.Context, tx pgx.Tx, consumerID string, l license.License) (license.License, error) {
	args := columnValues(l)
	args["consumer_id"] = consumerID
	args["id"] = l.ID
	return scan(tx.QueryRow(ctx, `
		UPDATE licenses l SET (`+writtenColumns+`) = (`+writtenParameters+`),
			notices_after = CASE WHEN `+endsAt+` <= now() THEN notices_after ELSE '-infinity' END, reminders_after = now()
		WHERE consumer_id = @consumer_id AND id = @id RETURNING `+columns, args))
}

// locked is a license that cannot change until its transaction ends.
type locked struct {
	license.License
	// now is the database's time.
	now time.Time
	// seats counts the license's seats when it was locked, lapsed seats included.
	seats int
}

// lock reads and locks a license. Every change of a license or its seats starts here, so
// concurrent requests cannot get past a limit together.
func lock(ctx context.Context, tx pgx.Tx, where, consumerID, ref string) (locked, error) {
	var now time.Time
	var seats int
	var onPlan bool
	l, err := scan(tx.QueryRow(ctx, `SELECT `+columns+`, now(), l.seats, l.plan_id IS NOT NULL FROM licenses l WHERE`+where+`FOR NO KEY UPDATE`,
		consumerID, license.Spellings(ref)), &now, &seats, &onPlan)
	if err == nil && onPlan && l.Terms.Plan == nil {
		// While the statement waited, the license joined a plan that is too new for the statement to see.
		return lock(ctx, tx, where, consumerID, ref)
	}
	return locked{License: l, now: now, seats: seats}, err
}

// record adds an event about a license.
func record(ctx context.Context, tx pgx.Tx, consumerID string, l license.License, e event.Event) error {
	return event.Record(ctx, tx, about(consumerID, l, e))
}

// about returns e with the details that all events about a license have.
func about(consumerID string, l license.License, e event.Event) event.Event {
	t := l.Terms
	e.ConsumerID = consumerID
	e.SubjectID = l.ID
	e.Details.Name = l.Name
	e.Details.Reference = t.Reference
	e.Details.Email = t.Email
	e.Details.Plan = t.Follows().Code
	if e.Details.ActivationID == "" {
		e.Details.Domains = l.Domains
	}
	if e.Type == event.LicenseRenewed || e.Type == event.LicenseExpiring || e.Type == event.LicenseExpired {
		e.Details.ExpiresAt = t.ExpiresAt
		e.Details.GraceUntil = t.GraceUntil()
		e.Details.UpdatesUntil = t.UpdatesUntil
	}
	return e
}

// updateEvent is the event of a change to what a license has besides its own fields.
func updateEvent(d event.Difference) event.Event {
	return event.Event{Type: event.LicenseUpdated, Details: event.Details{Changed: d.Fields(), Difference: d}}
}

func nullIfZero(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return &t
}
