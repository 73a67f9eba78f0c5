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

// meterCounts is the SQL for all counts of the license l, which are scanned into countRows. JSON has no later year than 9999.
const meterCounts = `ARRAY(SELECT (meter, used, top_up, least(since, '9999-12-31Z')) FROM meter_counts WHERE license_id = l.id)`

type countRows []struct {
	Meter       string
	Used, TopUp int
	Since       time.Time
}

// byMeter returns nil if there are no counts.
func (rows countRows) byMeter() map[string]license.Count {
	if len(rows) == 0 {
		return nil
	}
	counts := make(map[string]license.Count, len(rows))
	for _, r := range rows {
		counts[r.Meter] = license.Count{Used: r.Used, TopUp: r.TopUp, Since: r.Since}
	}
	return counts
}

// These are the values of the row c in the period that starts at $5. A row from before then no longer applies.
const (
	currentUsed  = `CASE WHEN c.since >= $5 THEN c.used ELSE 0 END`
	currentTopUp = `CASE WHEN c.since >= $5 THEN c.top_up ELSE 0 END`
	currentSince = `CASE WHEN c.since >= $5 THEN c.since ELSE now() END`
)

// metered is one meter of a license, as it stood at the start of a transaction.
type metered struct {
	license license.License
	meter   license.Meter
	count   license.Count
	now     time.Time
}

func (m metered) read(c license.Count) license.Reading {
	return m.meter.Read(c, m.license.BillingDay(), m.now)
}

func (m metered) periodStart() time.Time {
	start, _ := m.meter.Period(m.license.BillingDay(), m.now)
	return start
}

// readMeter takes no lock. A write to a meter locks the meter's own row, and not the license.
func (p Provider) readMeter(ctx context.Context, tx pgx.Tx, req idempotency.Request, ref string, u license.Usage) (metered, error) {
	var now time.Time
	var counts countRows
	l, err := scan(tx.QueryRow(ctx, `SELECT `+columns+`, now(), `+meterCounts+` FROM licenses l WHERE`+matching(ref),
		p.consumerID, license.Spellings(ref)), &now, &counts)
	if err != nil {
		return metered{}, err
	}
	return meterOf(readResult{License: l, now: now, counts: counts}, req, u)
}

// meterOf returns the meter of a license that a request is about.
func meterOf(r readResult, req idempotency.Request, u license.Usage) (metered, error) {
	if err := req.IfMatch.Check(r.Version); err != nil {
		return metered{}, err
	}
	meter, err := r.Terms.MeterFor(u)
	return metered{license: r.License, meter: meter, count: r.counts.byMeter()[u.Meter], now: r.now}, err
}

// Use implements license.Authority.
func (p Provider) Use(ctx context.Context, req idempotency.Request, ref string, u license.Usage) (license.Reading, error) {
	if req.Key != "" { // The key is stored in the transaction of its use, so this use cannot share one.
		return keystore.Atomically(ctx, p.db, req, func(tx pgx.Tx) (license.Reading, error) {
			m, err := p.readMeter(ctx, tx, req, ref, u)
			if err != nil {
				return license.Reading{}, err
			}
			return p.count(ctx, tx, m, u)
		})
	}
	r, err := p.batches.read(ctx, read{consumerID: p.consumerID, ref: ref, withCounts: true})
	if err != nil {
		return license.Reading{}, err
	}
	m, err := meterOf(r, req, u)
	if err != nil {
		return license.Reading{}, err
	}
	if reading, counted, err := p.batches.use(ctx, m, u); counted || err != nil {
		return reading, err
	}
	return keystore.Atomically(ctx, p.db, req, func(tx pgx.Tx) (license.Reading, error) { return p.count(ctx, tx, m, u) })
}

// count takes any amount from a meter, and records the event if that exhausts it.
func (p Provider) count(ctx context.Context, tx pgx.Tx, m metered, u license.Usage) (license.Reading, error) {
	before := m.read(m.count)
	if *u.Amount == 0 {
		return before, nil
	}
	count := license.Count{Since: m.now}
	// A top-up means that the row exists, so an amount within the topped-up limit, $6, reaches the update.
	err := tx.QueryRow(ctx, `
		INSERT INTO meter_counts AS c (license_id, meter, used, since) SELECT $1, $2, greatest($3::bigint, 0), now() WHERE $3 <= $6::bigint
		ON CONFLICT (license_id, meter) DO UPDATE
			SET used = greatest(`+currentUsed+` + $3, 0), top_up = `+currentTopUp+`, since = `+currentSince+`
			WHERE $3 < 0 OR `+currentUsed+` + $3 <= $4::bigint + `+currentTopUp+`
		RETURNING used, top_up`,
		m.license.ID, u.Meter, *u.Amount, *m.meter.Limit, m.periodStart(), before.Limit).Scan(&count.Used, &count.TopUp)
	r := m.read(count)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return r, fault.New(fault.MeterExhausted, "that would take the meter past its limit of %d; nothing was taken", before.Limit)
	case postgres.Violates(err, "meter_counts_license_id_fkey"):
		return r, license.ErrNotFound
	case err != nil || *u.Amount < 0 || r.Used < r.Limit:
		return r, err
	}
	return r, record(ctx, tx, p.consumerID, m.license, event.Event{Type: event.LicenseMeterExhausted, Details: event.Details{Meter: u.Meter}})
}

// TopUp implements license.Authority.
func (p Provider) TopUp(ctx context.Context, req idempotency.Request, ref string, u license.Usage) (license.Reading, error) {
	return keystore.Atomically(ctx, p.db, req, func(tx pgx.Tx) (license.Reading, error) {
		m, err := p.readMeter(ctx, tx, req, ref, u)
		if err != nil {
			return license.Reading{}, err
		}
		count := license.Count{Since: m.now}
		var inRange bool
		err = tx.QueryRow(ctx, `
			INSERT INTO meter_counts AS c (license_id, meter, used, top_up, since) VALUES ($1, $2, 0, $3, now())
			ON CONFLICT (license_id, meter) DO UPDATE SET used = `+currentUsed+`, top_up = `+currentTopUp+` + $3, since = `+currentSince+`
			RETURNING used, top_up, top_up BETWEEN 0 AND $4`,
			m.license.ID, u.Meter, *u.Amount, int64(license.MaxAmount), m.periodStart()).Scan(&count.Used, &count.TopUp, &inRange)
		switch {
		case postgres.Violates(err, "meter_counts_license_id_fkey"):
			return license.Reading{}, license.ErrNotFound
		case err != nil:
			return license.Reading{}, err
		case !inRange:
			return license.Reading{}, fault.Invalid("amount", "must leave the period's top-ups between 0 and 10^15")
		}
		type state struct {
			TopUp int `json:"top_up"`
		}
		e := updateEvent(event.Compare(state{TopUp: count.TopUp - *u.Amount}, state{TopUp: count.TopUp}))
		e.Details.Meter = u.Meter
		return m.read(count), record(ctx, tx, p.consumerID, m.license, e)
	})
}

// carryCounts keeps meters as they stand when a change moves the license's billing day. A count applies if
// it is from the current period, so the move alone could drop a count and its top-up, or bring an old count back.
func carryCounts(ctx context.Context, tx pgx.Tx, old locked, l license.License) error {
	if old.BillingDay() == l.BillingDay() {
		return nil
	}
	var names []string
	for name, meter := range old.Terms.Effective().Meters {
		if meter.Resets == license.OnBillingDay {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	start, _ := license.Meter{Resets: license.OnBillingDay}.Period(old.BillingDay(), old.now)
	_, err := tx.Exec(ctx, `
		WITH ended AS (DELETE FROM meter_counts WHERE license_id = $1 AND meter = ANY($2) AND since < $3)
		UPDATE meter_counts SET since = now() WHERE license_id = $1 AND meter = ANY($2) AND since >= $3`, l.ID, names, start)
	return err
}
