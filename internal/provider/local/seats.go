package local

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"keyward/internal/event"
	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/field/cursor"
	"keyward/internal/idempotency"
	"keyward/internal/idempotency/keystore"
	"keyward/internal/license"
	"keyward/internal/platform/postgres"
)

const seatColumns = `id, license_id, fingerprint, domain, label, created_at`

// seatCount counts only for a license that is older than the column, and has few seats.
const seatCount = `coalesce(l.seats, (SELECT count(*) FROM activations WHERE license_id = l.id))`

// lock reads a license and holds it until the transaction ends. Every change of
// seats starts here, which is what makes the limit hold in a race.
func lock(ctx context.Context, tx pgx.Tx, where, consumerID, ref string) (license.License, error) {
	l, _, err := scan(tx.QueryRow(ctx, `SELECT `+columns+` FROM licenses l WHERE`+where+`FOR NO KEY UPDATE`, consumerID, ref))
	return l, err
}

// take returns the fingerprint's seat on a locked license, adding it if there is room.
func take(ctx context.Context, tx pgx.Tx, consumerID string, l license.License, seat license.Seat) (license.Activation, error) {
	id := field.NewID("act_")
	rows, _ := tx.Query(ctx, `
		WITH held AS (SELECT `+seatColumns+` FROM activations WHERE license_id = $2 AND fingerprint = $3),
		added AS (
			INSERT INTO activations (`+seatColumns+`) SELECT $1, $2, $3, $4, $5, coalesce($6, now())
			WHERE NOT EXISTS (SELECT FROM held)
				AND ($7::int IS NULL OR (SELECT `+seatCount+` FROM licenses l WHERE id = $2) < $7)
			RETURNING `+seatColumns+`)
		SELECT * FROM held UNION ALL SELECT * FROM added`,
		id, l.ID, seat.Fingerprint, seat.Domain, seat.Label, nullIfZero(seat.CreatedAt), l.Terms.MaxActivations)
	a, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[license.Activation])
	if errors.Is(err, pgx.ErrNoRows) {
		err = fault.New(fault.ActivationLimit, "the license has no free seat; its limit is %d", *l.Terms.MaxActivations)
	} else if err == nil && a.ID == id {
		err = event.Record(ctx, tx, seatEvent(event.LicenseActivated, consumerID, a))
	}
	return a, err
}

// free gives up the seat of a locked license whose column has the given value.
func free(ctx context.Context, tx pgx.Tx, consumerID string, l license.License, column, value string) error {
	rows, _ := tx.Query(ctx, `DELETE FROM activations WHERE license_id = $1 AND `+column+` = $2 RETURNING `+seatColumns, l.ID, value)
	freed, err := pgx.CollectRows(rows, pgx.RowToStructByPos[license.Activation])
	if err != nil || len(freed) == 0 {
		return err
	}
	return event.Record(ctx, tx, seatEvent(event.LicenseDeactivated, consumerID, freed[0]))
}

func seatEvent(t event.Type, consumerID string, a license.Activation) event.Event {
	return event.Event{
		Type: t, ConsumerID: consumerID, SubjectID: a.LicenseID, Details: event.Details{ActivationID: a.ID, Fingerprint: a.Fingerprint},
	}
}

// Activations implements license.Authority.
func (p Provider) Activations(ctx context.Context, ref string, after cursor.Cursor, limit int) (cursor.Page[license.Activation], error) {
	l, _, err := p.Get(ctx, ref, true)
	if err != nil {
		return cursor.Page[license.Activation]{}, err
	}
	var w postgres.Where
	w.Seek("license_id", l.ID)
	clauses, args := w.NewestFirst(after, limit)
	rows, _ := p.db.Query(ctx, `SELECT `+seatColumns+` FROM activations`+clauses, args...)
	seats, err := pgx.CollectRows(rows, pgx.RowToStructByPos[license.Activation])
	return cursor.Cut(seats, limit, license.Activation.Cursor), err
}

// AddActivation implements license.Authority.
func (p Provider) AddActivation(ctx context.Context, req idempotency.Request, ref string, seat license.Seat) (license.SeatReceipt, error) {
	return keystore.Atomically(ctx, p.db, req, func(tx pgx.Tx) (license.SeatReceipt, error) {
		l, err := lock(ctx, tx, matching(ref), p.consumerID, ref)
		if err != nil {
			return license.SeatReceipt{}, err
		}
		a, err := take(ctx, tx, p.consumerID, l, seat)
		return license.SeatReceipt{Activation: &a}, err
	})
}

// RemoveActivation implements license.Authority.
func (p Provider) RemoveActivation(ctx context.Context, req idempotency.Request, ref, id string) (license.SeatReceipt, error) {
	return keystore.Atomically(ctx, p.db, req, func(tx pgx.Tx) (license.SeatReceipt, error) {
		l, err := lock(ctx, tx, matching(ref), p.consumerID, ref)
		if err == nil {
			err = free(ctx, tx, p.consumerID, l, "id", id)
		}
		return license.SeatReceipt{}, err
	})
}
