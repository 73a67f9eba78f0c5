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

const seatColumns = `id, license_id, fingerprint, domain, label, created_at, last_seen_at, short_certificates`

// querySeats runs a statement that returns seatColumns of one license.
func querySeats(ctx context.Context, db postgres.Querier, l license.License, sql string, args ...any) ([]license.Activation, error) {
	rows, _ := db.Query(ctx, sql, args...)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (license.Activation, error) { return scanSeat(row, l) })
}

// seatRow is what seatColumns hold.
type seatRow struct {
	license.Activation
	lastSeen time.Time
}

func (r *seatRow) targets() []any {
	return []any{&r.ID, &r.LicenseID, &r.Fingerprint, &r.Domain, &r.Label, &r.CreatedAt, &r.lastSeen, &r.ShortCertificates}
}

// activation returns the seat as one of l's, with its lease if seats float.
func (r *seatRow) activation(l license.License) license.Activation {
	a := r.Activation
	a.ExpiresAt = l.Terms.Follows().LeaseEnd(r.lastSeen)
	if a.ExpiresAt != nil {
		a.LastSeenAt = new(r.lastSeen)
	}
	return a
}

// scanSeat reads seatColumns. Any further columns go into more.
func scanSeat(row pgx.Row, l license.License, more ...any) (license.Activation, error) {
	var r seatRow
	err := row.Scan(append(r.targets(), more...)...)
	return r.activation(l), err
}

// party is who takes or frees a seat. Only what the holder does bears on outstanding certificates.
type party int

const (
	vendor party = iota
	holder
)

// takeSeat returns an installation's seat, and adds the seat if the limit allows. Any activation starts a
// term that waits for one, also on a free host.
func takeSeat(ctx context.Context, tx pgx.Tx, consumerID string, l locked, asked license.Seat, by party) (license.Activation, error) {
	seat, err := l.Terms.Admit(asked)
	if err != nil {
		return license.Activation{}, err
	}
	taken := license.Activation{LicenseID: l.ID, Seat: license.Seat{Domain: asked.Domain, CreatedAt: l.now}}
	plan := l.Terms.Follows()
	hasEnough := by == holder && l.Terms.SeatLimit() == nil && plan.SeatLease == "" && l.seats >= license.MaxStoredSeats
	if seat.Fingerprint != "" && !hasEnough { // A free host has no fingerprint here, and takes no seat.
		taken, err = claimSeat(ctx, tx, consumerID, l, seat, by)
		if err != nil {
			return license.Activation{}, err
		}
	}
	if l.Terms.Unstarted != nil {
		// An imported seat may be much older than the activation that starts the term.
		start := l.now
		if !asked.CreatedAt.IsZero() {
			start = taken.CreatedAt
		}
		_, err = save(ctx, tx, consumerID, l.Start(start))
	}
	return taken, err
}

// claimSeat first deletes the lapsed seats, and then applies the limit to the rows that are left. So a
// heartbeat, which takes no lock, can never revive a seat that has been given to another installation.
func claimSeat(ctx context.Context, tx pgx.Tx, consumerID string, l locked, seat license.Seat, by party) (license.Activation, error) {
	var err error
	if l.Terms.IsOverLimit(l.seats) {
		_, err = freeDisplaced(ctx, tx, consumerID, l, l.License)
	} else {
		err = deleteLapsed(ctx, tx, l.License)
	}
	if err != nil {
		return license.Activation{}, err
	}
	taken, err := storeSeat(ctx, tx, consumerID, l, seat, by)
	if !fault.Is(err, fault.ActivationLimit) {
		return taken, err
	}
	// The license is full, but stranded seats give way.
	if _, err := freeDisplaced(ctx, tx, consumerID, l, l.License); err != nil {
		return license.Activation{}, err
	}
	return storeSeat(ctx, tx, consumerID, l, seat, by)
}

func deleteLapsed(ctx context.Context, tx pgx.Tx, l license.License) error {
	lease := leaseOf(l.Terms.Follows())
	if lease == nil {
		return nil
	}
	_, err := tx.Exec(ctx, `DELETE FROM activations WHERE license_id = $1 AND `+lapsed("$2::interval"), l.ID, lease)
	return err
}

// storeSeat refreshes the seat if the license has it, and otherwise adds it within the limit.
func storeSeat(ctx context.Context, tx pgx.Tx, consumerID string, l locked, seat license.Seat, by party) (license.Activation, error) {
	newID := field.NewID("act_")
	limit := l.Terms.SeatLimit()
	var outstandingLimit *int
	if by == holder {
		outstandingLimit = l.Terms.OutstandingLimit()
	}
	// An installation that comes back is not a further one, so its own certificate does not count against it.
	// The limit is in a subquery to hide a null, for which Postgres would plan the statement anew each time.
	short := `(SELECT coalesce(sum(count) >= (SELECT $9::bigint), false) ` + outstandingRows("$2") + ` AND fingerprint <> $3)`
	// Triggers keep licenses.seats equal to the number of the license's rows in activations.
	seats, err := querySeats(ctx, tx, l.License, `
		WITH held AS (
			UPDATE activations SET domain = coalesce(nullif($4, ''), domain), label = coalesce(nullif($5, ''), label),
				last_seen_at = statement_timestamp(), by_domain = $8, short_certificates = short_certificates AND `+short+`
			WHERE license_id = $2 AND fingerprint = $3 RETURNING `+seatColumns+`),
		added AS (
			INSERT INTO activations (`+seatColumns+`, by_domain)
			SELECT $1, $2, $3, $4, $5, coalesce($6, now()), statement_timestamp(), `+short+`, $8
			WHERE NOT EXISTS (SELECT FROM held)
				AND ($7::int IS NULL OR (SELECT seats FROM licenses WHERE id = $2) < $7)
			RETURNING `+seatColumns+`)
		SELECT * FROM held UNION ALL SELECT * FROM added`,
		newID, l.ID, seat.Fingerprint, seat.Domain, seat.Label, nullIfZero(seat.CreatedAt), limit,
		l.Terms.Follows().SeatBy == license.ByDomain, outstandingLimit)
	switch {
	case err != nil:
		return license.Activation{}, err
	case len(seats) == 0:
		return license.Activation{}, fault.New(fault.ActivationLimit, "the license has no free seat; its limit is %d", *limit)
	case seats[0].ID != newID: // The installation had the seat already.
		return seats[0], nil
	}
	return seats[0], record(ctx, tx, consumerID, l.License, seatEvent(event.LicenseActivated, seats[0]))
}

// freeSeat deletes the seat that meets the condition, in which $2 stands for value. A lapsed seat was free
// already, and gets no event. Postgres decides what has lapsed, because only it knows how long leases were paused.
//
// If the holder frees a seat whose certificates were not short, the seat counts as an outstanding certificate.
func freeSeat(ctx context.Context, tx pgx.Tx, consumerID string, l locked, condition, value string, by party) error {
	var outstandingUntil *time.Time
	if by == holder {
		outstandingUntil = l.Terms.OutstandingUntil(l.now)
	}
	seats, err := querySeats(ctx, tx, l.License, `
		WITH deleted AS (DELETE FROM activations WHERE license_id = $1 AND `+condition+` RETURNING `+seatColumns+`),
		freed AS (SELECT * FROM deleted WHERE (`+lapsed("$3::interval")+`) IS NOT TRUE),
		counted AS (
			INSERT INTO outstanding_certificates AS o (license_id, fingerprint, until)
			SELECT license_id, fingerprint, $4 FROM freed WHERE $4::timestamptz IS NOT NULL AND NOT short_certificates
			ON CONFLICT (license_id, fingerprint) DO UPDATE SET until = greatest(o.until, excluded.until)),
		ended AS (
			DELETE FROM outstanding_certificates
			WHERE license_id = $1 AND until <= now() AND fingerprint NOT IN (SELECT fingerprint FROM freed))
		SELECT * FROM freed`, l.ID, value, leaseOf(l.Terms.Follows()), outstandingUntil)
	if err != nil || len(seats) == 0 {
		return err
	}
	return record(ctx, tx, consumerID, l.License, seatEvent(event.LicenseDeactivated, seats[0]))
}

func seatEvent(t event.Type, a license.Activation) event.Event {
	return event.Event{Type: t, Details: event.Details{ActivationID: a.ID, Fingerprint: a.Fingerprint}}
}

// Activations implements license.SeatReader.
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
		a, err := takeSeat(ctx, tx, p.consumerID, l, seat, vendor)
		return license.SeatReceipt{Activation: &a}, err
	})
}

// RemoveActivation implements license.Authority.
func (p Provider) RemoveActivation(ctx context.Context, req idempotency.Request, ref, id string) (license.SeatReceipt, error) {
	return keystore.Atomically(ctx, p.db, req, func(tx pgx.Tx) (license.SeatReceipt, error) {
		l, err := p.lock(ctx, tx, req, ref)
		if err == nil {
			err = freeSeat(ctx, tx, p.consumerID, l, "id = $2", id, vendor)
		}
		return license.SeatReceipt{}, err
	})
}
