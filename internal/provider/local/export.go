package local

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/field/cursor"
	"keyward/internal/license"
	"keyward/internal/platform/postgres"
)

// An export reads up to exportRows rows at a time, and stops early once it holds exportBytes.
const (
	exportRows  = 500
	exportBytes = 512 << 10
)

// Export implements license.Exporter. It never reads the standby, which may lack the last changes.
func (p Provider) Export(ctx context.Context, plan func(license.PlanRecord) error, record func(license.Record) error) error {
	if err := p.exportPlans(ctx, plan); err != nil {
		return err
	}
	var after cursor.Cursor
	limit := exportRows
	for {
		records, full, err := p.records(ctx, after, limit)
		if err != nil || len(records) == 0 {
			return err
		}
		for _, r := range records {
			if err := p.exportRecord(ctx, r, record); err != nil {
				return err
			}
		}
		after = records[len(records)-1].Cursor()
		// Rows past exportBytes are fetched for nothing, so ask for fewer rows while the licenses are large.
		if full {
			limit = len(records)
		} else {
			limit = min(2*limit, exportRows)
		}
	}
}

func (p Provider) exportPlans(ctx context.Context, visit func(license.PlanRecord) error) error {
	var after cursor.Cursor
	for {
		var w postgres.Where
		w.Seek("consumer_id", p.consumerID)
		clauses, args := w.InOrder(postgres.Ascending, "created_at", "id", after, 20)
		rows, _ := p.db.Query(ctx, `SELECT terms FROM plans`+clauses, args...)
		plans, err := pgx.CollectRows(rows, pgx.RowTo[license.Plan])
		if err != nil || len(plans) == 0 {
			return err
		}
		for _, plan := range plans {
			if err := visit(license.PlanRecord{Plan: plan}); err != nil {
				return err
			}
			after = plan.Cursor()
		}
	}
}

// exported is a record with the lease of its seats, which is nil if they do not float.
type exported struct {
	license.Record
	lease *time.Duration
}

// records returns the next licenses, each with its first live seats. It reports full if it stopped at
// exportBytes. A license's Plan has only its code.
func (p Provider) records(ctx context.Context, after cursor.Cursor, limit int) (records []exported, full bool, err error) {
	var w postgres.Where
	w.Seek("consumer_id", p.consumerID)
	clauses, args := w.InOrder(postgres.Ascending, "created_at", "id", after, limit)
	rows, _ := p.db.Query(ctx, `SELECT `+ownColumns.sql()+`,
			CASE WHEN plan_id IS NOT NULL THEN (SELECT code FROM plans WHERE id = plan_id) END,
			CASE WHEN plan_id IS NOT NULL THEN (SELECT seat_lease FROM plans WHERE id = plan_id) END,
			`+meterCounts+`,
			(SELECT json_build_object('count', sum(count), 'until', `+jsonTime("max(until)")+`) `+outstandingRows("l.id")+` HAVING count(*) > 0)
		FROM licenses l`+clauses, args...)
	defer rows.Close()
	records = make([]exported, 0, limit+1)
	size := 0
	for !full && rows.Next() {
		var r exported
		var planCode *string
		var counts countRows
		r.Terms = &license.Terms{}
		if err := rows.Scan(ownColumns.targets(&r.License, &planCode, &r.lease, &counts, &r.Outstanding)...); err != nil {
			return nil, false, err
		}
		r.Counts = counts.byMeter()
		if planCode != nil {
			r.Terms.Plan = &license.Plan{Code: *planCode}
		}
		records = append(records, r)
		for _, value := range rows.RawValues() {
			size += len(value)
		}
		full = size > exportBytes
	}
	rows.Close()
	if rows.Err() != nil || len(records) == 0 {
		return nil, false, rows.Err()
	}
	return records, full, p.addFirstSeats(ctx, records)
}

const exportedSeat = `id, fingerprint, domain, label, created_at, last_seen_at, short_certificates`

func exportedSeatFields(a *license.Activation) []any {
	return []any{&a.ID, &a.Fingerprint, &a.Domain, &a.Label, &a.CreatedAt, &a.LastSeenAt, &a.ShortCertificates}
}

const oldestSeats = ` WHERE license_id = license ORDER BY created_at, id LIMIT $3`

// firstSeats reads the oldest live seats of many licenses. The arrays are in subqueries to hide their
// length. Otherwise Postgres might estimate a cost high enough to compile the statement with JIT, which is
// slow.
var firstSeats = `SELECT a.*, number - 1 FROM unnest((SELECT $1::text[]), (SELECT $2::interval[]))
	WITH ORDINALITY l (license, lease, number), LATERAL (
	SELECT * FROM (SELECT ` + exportedSeat + ` FROM activations` + oldestSeats + `) fixed WHERE lease IS NULL
	UNION ALL ` + livePage(exportedSeat, "license", "lease", oldestSeats) + ` WHERE lease IS NOT NULL) a`

func (p Provider) addFirstSeats(ctx context.Context, records []exported) error {
	ids := make([]string, len(records))
	leases := make([]*time.Duration, len(records))
	for i, r := range records {
		ids[i] = r.ID
		leases[i] = r.lease
	}
	rows, _ := p.db.Query(ctx, firstSeats, ids, leases, license.SeatsPerRecord)
	var a license.Activation
	var index int
	_, err := pgx.ForEachRow(rows, append(exportedSeatFields(&a), &index), func() error {
		records[index].Seats = append(records[index].Seats, a)
		return nil
	})
	return err
}

// exportRecord visits a license's record. If the license has more seats than fit in one record,
// it then visits continued records with the other seats.
func (p Provider) exportRecord(ctx context.Context, r exported, visit func(license.Record) error) error {
	if err := visit(r.Record); err != nil {
		return err
	}
	seats := r.Seats
	for len(seats) >= license.SeatsPerRecord {
		sql, args := seatsAfter(exportedSeat, r.ID, r.lease, postgres.Ascending, seats[len(seats)-1].Cursor(), exportRows-1)
		rows, _ := p.db.Query(ctx, sql, args...)
		var err error
		seats, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (a license.Activation, err error) {
			err = row.Scan(exportedSeatFields(&a)...)
			return a, err
		})
		if err != nil {
			return err
		}
		for chunk := range slices.Chunk(seats, license.SeatsPerRecord) {
			if err := visit(license.Record{License: r.License, Seats: chunk, Continued: true}); err != nil {
				return err
			}
		}
	}
	return nil
}

// jsonTime is the SQL for a time as Go reads it from JSON. Postgres's own form depends on the session's
// time zone, in which a very early time has an offset with seconds, and a very late one a year of five digits.
func jsonTime(sql string) string {
	return `to_char(least(` + sql + ` AT TIME ZONE 'UTC', '9999-12-31'), 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"')`
}
