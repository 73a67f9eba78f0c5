package local

import (
	"context"
	"slices"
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

// lapsed is the SQL condition for a seat whose lease has run out. It is null if the lease is null.
func lapsed(lease string) string { return `last_seen_at <= (SELECT lease_cutoff(` + lease + `))` }

// leaseStart is the SQL for the time from which a seat's lease counts, which is normally its last
// heartbeat. Leases are paused while Postgres is down. If a seat looks lapsed by the clock, the
// length of the outages is added, so that a seat that is still live gets an end in the future.
func leaseStart(lease string) string {
	return `CASE WHEN last_seen_at > now() - ` + lease + ` OR ` + lease + ` IS NULL THEN last_seen_at
		ELSE last_seen_at + (statement_timestamp() - ` + lease + ` - lease_cutoff(` + lease + `)) END`
}

// leaseOf returns how long a seat on the plan lasts without a heartbeat, or nil if seats do not float.
func leaseOf(plan *license.Plan) *time.Duration {
	if plan.SeatLease == "" {
		return nil
	}
	return new(plan.SeatLease.Length())
}

const seatColumns = `id, license_id, fingerprint, domain, label, created_at, last_seen_at`

// querySeats runs a statement that returns seatColumns of one license.
func querySeats(ctx context.Context, db postgres.Querier, l license.License, sql string, args ...any) ([]license.Activation, error) {
	rows, _ := db.Query(ctx, sql, args...)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (license.Activation, error) { return scanSeat(row, l) })
}

// scanSeat reads seatColumns. Any further columns go into more.
func scanSeat(row pgx.Row, l license.License, more ...any) (license.Activation, error) {
	var a license.Activation
	var lastSeen time.Time
	err := row.Scan(append([]any{&a.ID, &a.LicenseID, &a.Fingerprint, &a.Domain, &a.Label, &a.CreatedAt, &lastSeen}, more...)...)
	a.ExpiresAt = l.Terms.Follows().LeaseEnd(lastSeen)
	if a.ExpiresAt != nil {
		a.LastSeenAt = &lastSeen
	}
	return a, err
}

// takeSeat returns an installation's seat, and adds the seat if the limit allows. It first deletes
// the lapsed seats, and then applies the limit to the rows that are left. So a heartbeat, which
// takes no lock, can never revive a seat that has been given to another installation.
func takeSeat(ctx context.Context, tx pgx.Tx, consumerID string, l locked, asked license.Seat) (license.Activation, error) {
	seat, err := l.Terms.Admit(asked)
	if err != nil {
		return license.Activation{}, err
	}
	if seat.Fingerprint == "" { // A free host takes no seat.
		return license.Activation{LicenseID: l.ID, Seat: license.Seat{Domain: asked.Domain, CreatedAt: l.now}}, nil
	}
	if lease := leaseOf(l.Terms.Follows()); lease != nil {
		if _, err := tx.Exec(ctx, `DELETE FROM activations WHERE license_id = $1 AND `+lapsed("$2::interval"), l.ID, lease); err != nil {
			return license.Activation{}, err
		}
	}
	newID := field.NewID("act_")
	limit := l.Terms.SeatLimit()
	// Triggers keep licenses.seats equal to the number of the license's rows in activations.
	seats, err := querySeats(ctx, tx, l.License, `
		WITH held AS (
			UPDATE activations SET domain = coalesce(nullif($4, ''), domain), label = coalesce(nullif($5, ''), label),
				last_seen_at = statement_timestamp()
			WHERE license_id = $2 AND fingerprint = $3 RETURNING `+seatColumns+`),
		added AS (
			INSERT INTO activations (`+seatColumns+`) SELECT $1, $2, $3, $4, $5, coalesce($6, now()), statement_timestamp()
			WHERE NOT EXISTS (SELECT FROM held)
				AND ($7::int IS NULL OR (SELECT seats FROM licenses WHERE id = $2) < $7)
			RETURNING `+seatColumns+`)
		SELECT * FROM held UNION ALL SELECT * FROM added`,
		newID, l.ID, seat.Fingerprint, seat.Domain, seat.Label, nullIfZero(seat.CreatedAt), limit)
	if err != nil {
		return license.Activation{}, err
	}
	if len(seats) == 0 {
		freed, err := freeUnusableSeats(ctx, tx, consumerID, l.License)
		if err != nil {
			return license.Activation{}, err
		}
		if !freed {
			return license.Activation{}, fault.New(fault.ActivationLimit, "the license has no free seat; its limit is %d", *limit)
		}
		return takeSeat(ctx, tx, consumerID, l, asked)
	}
	taken := seats[0]
	if taken.ID != newID { // The installation had the seat already.
		return taken, nil
	}
	if l.Terms.Unstarted != nil {
		if _, err := save(ctx, tx, consumerID, l.Start(taken.CreatedAt)); err != nil {
			return license.Activation{}, err
		}
	}
	return taken, record(ctx, tx, consumerID, l.License, seatEvent(event.LicenseActivated, taken))
}

// freeUnusableSeats deals with a license whose seats now go by domain, but that still has seats which
// were taken by fingerprint. No site can use those, so it frees them. They are the license's oldest seats.
func freeUnusableSeats(ctx context.Context, tx pgx.Tx, consumerID string, l license.License) (freed bool, _ error) {
	if l.Terms.Follows().SeatBy != license.ByDomain {
		return false, nil
	}
	oldest, err := querySeats(ctx, tx, l, `SELECT `+seatColumns+` FROM activations WHERE license_id = $1 ORDER BY created_at, id LIMIT 100`, l.ID)
	if err != nil {
		return false, err
	}
	var unusable []string
	for _, seat := range oldest {
		if !slices.Contains(license.HostsOf(seat.Fingerprint), seat.Domain) {
			unusable = append(unusable, seat.ID)
		}
	}
	if len(unusable) == 0 {
		return false, nil
	}
	seats, err := querySeats(ctx, tx, l, `DELETE FROM activations WHERE id = ANY($1) RETURNING `+seatColumns, unusable)
	if err != nil {
		return false, err
	}
	return true, recordFreed(ctx, tx, consumerID, l, seats)
}

// freeSeat deletes the seat that meets the condition, in which $2 stands for value. A lapsed seat was free
// already, and gets no event. Postgres decides what has lapsed, because only it knows how long leases were paused.
func freeSeat(ctx context.Context, tx pgx.Tx, consumerID string, l locked, condition, value string) error {
	seats, err := querySeats(ctx, tx, l.License, `
		WITH freed AS (DELETE FROM activations WHERE license_id = $1 AND `+condition+` RETURNING `+seatColumns+`)
		SELECT * FROM freed WHERE (`+lapsed("$3::interval")+`) IS NOT TRUE`, l.ID, value, leaseOf(l.Terms.Follows()))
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
	plan := l.Terms.Follows()
	lease := leaseOf(plan)
	sql, args := seatsAfter(seatColumns, l.ID, lease, postgres.Descending, after, limit)
	seats, err := postgres.Read(ctx, pool, func(ctx context.Context, db postgres.Querier) ([]license.Activation, error) {
		if lease == nil {
			return querySeats(ctx, db, l, sql, args...)
		}
		rows, _ := db.Query(ctx, `SELECT *, `+leaseStart("$2::interval")+` FROM (`+sql+`) seats`, args...)
		return pgx.CollectRows(rows, func(row pgx.CollectableRow) (license.Activation, error) {
			var start time.Time
			seat, err := scanSeat(row, l, &start)
			seat.ExpiresAt = plan.LeaseEnd(start)
			return seat, err
		})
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
		a, err := takeSeat(ctx, tx, p.consumerID, l, seat)
		return license.SeatReceipt{Activation: &a}, err
	})
}

// RemoveActivation implements license.Authority.
func (p Provider) RemoveActivation(ctx context.Context, req idempotency.Request, ref, id string) (license.SeatReceipt, error) {
	return keystore.Atomically(ctx, p.db, req, func(tx pgx.Tx) (license.SeatReceipt, error) {
		l, err := p.lock(ctx, tx, req, ref)
		if err == nil {
			err = freeSeat(ctx, tx, p.consumerID, l, "id = $2", id)
		}
		return license.SeatReceipt{}, err
	})
}
