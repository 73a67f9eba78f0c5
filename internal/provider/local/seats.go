package local

import (
	"context"
	"time"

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

// seatCount counts only for a license that is older than the column, and has few
// seats. It includes lapsed seats, until take removes them.
const seatCount = `coalesce(l.seats, (SELECT count(*) FROM activations WHERE license_id = l.id))`

// lapsed is the condition for a seat that has outlived a lease, and null if there is no lease.
func lapsed(lease string) string { return `last_seen_at <= (SELECT lease_cutoff(` + lease + `))` }

// sameSeat is the condition for the seat with a fingerprint. Both spellings of a UUID
// may be stored, by a release that told them apart.
func sameSeat(fingerprint string) string {
	return `seat_name(fingerprint) = seat_name(` + fingerprint + `)`
}

// leaseOf returns the value for lapsed.
func leaseOf(l license.License) *time.Duration { return leaseOn(l.Terms.Follows()) }

func leaseOn(plan *license.Plan) *time.Duration {
	if plan.SeatLease == "" {
		return nil
	}
	return new(plan.SeatLease.Length())
}

const seatColumns = `id, license_id, fingerprint, domain, label, created_at, last_seen_at`

// querySeats runs a statement that returns seatColumns of one license.
func querySeats(ctx context.Context, db postgres.Querier, l license.License, sql string, args ...any) ([]license.Activation, error) {
	rows, _ := db.Query(ctx, sql, args...)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (a license.Activation, err error) {
		var seen time.Time
		err = row.Scan(&a.ID, &a.LicenseID, &a.Fingerprint, &a.Domain, &a.Label, &a.CreatedAt, &seen)
		if a.ExpiresAt = l.Terms.Follows().LeaseEnd(seen); a.ExpiresAt != nil {
			a.LastSeenAt = &seen
		}
		return a, err
	})
}

// take returns an installation's seat, adding it if there is room. The limit is
// on rows, so a heartbeat that races with the removal of its seat cannot break it.
func take(ctx context.Context, tx pgx.Tx, consumerID string, l locked, asked license.Seat) (license.Activation, error) {
	seat, err := l.Terms.Admit(asked)
	if err != nil || seat.Fingerprint == "" {
		return license.Activation{LicenseID: l.ID, Seat: license.Seat{Domain: asked.Domain, CreatedAt: l.now}}, err
	}
	if lease := leaseOf(l.License); lease != nil {
		if _, err := tx.Exec(ctx, `DELETE FROM activations WHERE license_id = $1 AND `+lapsed("$2::interval"), l.ID, lease); err != nil {
			return license.Activation{}, err
		}
	}
	id, limit := field.NewID("act_"), l.Terms.SeatLimit()
	seats, err := querySeats(ctx, tx, l.License, `
		WITH held AS (
			UPDATE activations SET domain = coalesce(nullif($4, ''), domain), label = coalesce(nullif($5, ''), label),
				last_seen_at = statement_timestamp()
			WHERE license_id = $2 AND `+sameSeat("$3")+` RETURNING `+seatColumns+`),
		added AS (
			INSERT INTO activations (`+seatColumns+`) SELECT $1, $2, $3, $4, $5, coalesce($6, now()), statement_timestamp()
			WHERE NOT EXISTS (SELECT FROM held)
				AND ($7::int IS NULL OR (SELECT `+seatCount+` FROM licenses l WHERE id = $2) < $7)
			RETURNING `+seatColumns+`)
		SELECT * FROM held UNION ALL SELECT * FROM added`,
		id, l.ID, seat.Fingerprint, seat.Domain, seat.Label, nullIfZero(seat.CreatedAt), limit)
	switch {
	case err != nil:
		return license.Activation{}, err
	case len(seats) == 0:
		if freed, err := freeUnusable(ctx, tx, consumerID, l.License); err != nil {
			return license.Activation{}, err
		} else if freed {
			return take(ctx, tx, consumerID, l, asked)
		}
		return license.Activation{}, fault.New(fault.ActivationLimit, "the license has no free seat; its limit is %d", *limit)
	case seats[0].ID != id:
		return seats[0], nil
	case l.Terms.Unstarted != nil:
		if _, err := save(ctx, tx, consumerID, l.Start(seats[0].CreatedAt)); err != nil {
			return license.Activation{}, err
		}
	}
	return seats[0], record(ctx, tx, consumerID, l.License, seatEvent(event.LicenseActivated, seats[0]))
}

// freeUnusable drops seats that were taken by fingerprint before the license's seats went by
// domain, and that no site can match. They are its oldest.
func freeUnusable(ctx context.Context, tx pgx.Tx, consumerID string, l license.License) (freed bool, _ error) {
	if l.Terms.Follows().SeatBy != license.ByDomain {
		return false, nil
	}
	seats, err := querySeats(ctx, tx, l, `DELETE FROM activations WHERE license_id = $1 AND domain NOT IN (fingerprint, 'www.' || fingerprint)
		AND id = ANY(ARRAY(SELECT id FROM activations WHERE license_id = $1 ORDER BY created_at, id LIMIT 100)) RETURNING `+seatColumns, l.ID)
	if err != nil {
		return false, err
	}
	return len(seats) > 0, recordFreed(ctx, tx, consumerID, l, seats)
}

// free gives up the seat that meets a condition on a value, $2. A seat that had lapsed was free
// already, and gets no event. Postgres judges that, because only it knows how long leases were paused.
func free(ctx context.Context, tx pgx.Tx, consumerID string, l locked, condition, value string) error {
	seats, err := querySeats(ctx, tx, l.License, `
		WITH freed AS (DELETE FROM activations WHERE license_id = $1 AND `+condition+` RETURNING `+seatColumns+`)
		SELECT * FROM freed WHERE (`+lapsed("$3::interval")+`) IS NOT TRUE`, l.ID, value, leaseOf(l.License))
	if err != nil {
		return err
	}
	return recordFreed(ctx, tx, consumerID, l.License, seats)
}

func recordFreed(ctx context.Context, tx pgx.Tx, consumerID string, l license.License, seats []license.Activation) error {
	for _, seat := range seats {
		if err := record(ctx, tx, consumerID, l, seatEvent(event.LicenseDeactivated, seat)); err != nil {
			return err
		}
	}
	return nil
}

func seatEvent(t event.Type, a license.Activation) event.Event {
	return event.Event{Type: t, Details: event.Details{ActivationID: a.ID, Fingerprint: a.Fingerprint}}
}

// Activations implements license.Authority.
func (p Provider) Activations(ctx context.Context, ref string, after cursor.Cursor, limit int) (cursor.Page[license.Activation], error) {
	l, _, err := p.Get(ctx, ref, true)
	if err != nil {
		return cursor.Page[license.Activation]{}, err
	}
	return liveSeats(ctx, p.db.Pool, l, after, limit)
}

func liveSeats(ctx context.Context, pool *postgres.Pool, l license.License, after cursor.Cursor, limit int) (cursor.Page[license.Activation], error) {
	sql, args := seatsAfter(seatColumns, l.ID, leaseOf(l), postgres.Descending, after, limit)
	seats, err := postgres.Read(ctx, pool, func(ctx context.Context, db postgres.Querier) ([]license.Activation, error) {
		return querySeats(ctx, db, l, sql, args...)
	})
	return cursor.Cut(seats, limit, license.Activation.Cursor), err
}

// AddActivation implements license.Authority.
func (p Provider) AddActivation(ctx context.Context, req idempotency.Request, ref string, seat license.Seat) (license.SeatReceipt, error) {
	return keystore.Atomically(ctx, p.db, req, func(tx pgx.Tx) (license.SeatReceipt, error) {
		l, err := p.lock(ctx, tx, req, ref)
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
		l, err := p.lock(ctx, tx, req, ref)
		if err == nil {
			err = free(ctx, tx, p.consumerID, l, "id = $2", id)
		}
		return license.SeatReceipt{}, err
	})
}
