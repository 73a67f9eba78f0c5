package local

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/event"
	"keyward/internal/fault"
	"keyward/internal/idempotency"
	"keyward/internal/idempotency/keystore"
	"keyward/internal/license"
	"keyward/internal/platform/postgres"
)

// meterCounts is the SQL for all counts of the license l, as JSON that fits a map of license.Count.
const meterCounts = `(SELECT json_object_agg(meter, json_build_object('used', used, 'since', since)) FROM meter_counts WHERE license_id = l.id)`

// Use implements license.Authority. It locks the meter's own row, and not the license.
func (p Provider) Use(ctx context.Context, req idempotency.Request, ref string, u license.Usage) (license.Reading, error) {
	return keystore.Atomically(ctx, p.db, req, func(tx pgx.Tx) (r license.Reading, _ error) {
		var now time.Time
		l, err := scan(tx.QueryRow(ctx, `SELECT `+columns+`, now() FROM licenses l WHERE`+matching(ref), p.consumerID, license.Spellings(ref)), &now)
		if err != nil {
			return r, err
		}
		if err := req.IfMatch.Check(l.Version); err != nil {
			return r, err
		}
		meter, err := l.Terms.MeterFor(u)
		if err != nil {
			return r, err
		}
		// A count from before the start of the current period, $5, no longer applies.
		const counted = `CASE WHEN c.since >= $5 THEN c.used ELSE 0 END`
		start, _ := meter.Period(now)
		count := license.Count{Since: now}
		err = tx.QueryRow(ctx, `
			INSERT INTO meter_counts AS c SELECT $1, $2, greatest($3::bigint, 0), now() WHERE $3 <= $4::bigint
			ON CONFLICT (license_id, meter) DO UPDATE
				SET used = greatest(`+counted+` + $3, 0), since = CASE WHEN c.since >= $5 THEN c.since ELSE now() END
				WHERE $3 <= 0 OR `+counted+` + $3 <= $4
			RETURNING used`, l.ID, u.Meter, *u.Amount, *meter.Limit, start).Scan(&count.Used)
		r = meter.Read(count, now)
		switch {
		case errors.Is(err, pgx.ErrNoRows):
			return r, fault.New(fault.MeterExhausted, "that would take the meter past its limit of %d; nothing was taken", r.Limit)
		case postgres.Violates(err, "meter_counts_license_id_fkey"):
			return r, license.ErrNotFound
		case err != nil || *u.Amount <= 0 || r.Used < r.Limit:
			return r, err
		}
		return r, record(ctx, tx, p.consumerID, l, event.Event{Type: event.LicenseMeterExhausted, Details: event.Details{Meter: u.Meter}})
	})
}
