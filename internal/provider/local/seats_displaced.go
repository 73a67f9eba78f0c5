package local

import (
	"context"
	"math"

	"github.com/jackc/pgx/v5"

	"keyward/internal/event"
	"keyward/internal/license"
)

// A seat is displaced if it is stranded or surplus. A stranded seat was taken by fingerprint while seats
// now go by domain, or the other way round. The surplus seats are the newest of the others, past the limit.
//
// A change of a license frees its displaced seats. A change of a plan writes to none of its licenses, which
// may be millions. Their displaced seats stop validating at once, and are freed at the next activation.

// maxDisplaced bounds the stranded seats, and the surplus seats, that one write frees.
const maxDisplaced = 1000

// seatLimit repeats license.Terms.SeatLimit, for the license l on the plan p.
const seatLimit = `CASE WHEN NOT l.unlimited_activations
	THEN coalesce(l.max_activations, CASE WHEN l.trial_of <> '' THEN 1 END, p.max_activations) END`

// stranded is the SQL condition for a stranded seat. byDomain says how the license's seats go now.
func stranded(byDomain string) string {
	return `CASE WHEN ` + byDomain + ` THEN domain NOT IN (fingerprint, 'www.' || fingerprint) ELSE by_domain END`
}

// withinLimit is the SQL condition that the seat a is not surplus. It reads other seats only if the license
// has more of them than its limit.
func withinLimit(seats, limit, lease, byDomain string) string {
	return `CASE WHEN ` + seats + ` > ` + limit + ` THEN NOT EXISTS (
		SELECT FROM activations WHERE license_id = a.license_id AND (created_at, id) < (a.created_at, a.id)
			AND (` + lapsed(lease) + `) IS NOT TRUE AND NOT ` + stranded(byDomain) + `
		OFFSET ` + limit + ` - 1) ELSE true END`
}

// displacesSeats reports whether the change from old to l may displace a seat.
func displacesSeats(old locked, l license.License) bool {
	if old.seats > 0 && old.Terms.Follows().SeatBy != l.Terms.Follows().SeatBy {
		return true
	}
	before := old.Terms.SeatLimit()
	return l.Terms.IsOverLimit(old.seats) && (before == nil || *before != *l.Terms.SeatLimit())
}

// displaced is a query for the ids of the live seats that are displaced. Its parameters are displacedArgs.
// Stranded seats are older than the others, so only the oldest seats are searched for them.
var displaced = `
	WITH live AS NOT MATERIALIZED (SELECT * FROM activations WHERE license_id = $1 AND (` + lapsed("$2::interval") + `) IS NOT TRUE)
	SELECT id FROM (SELECT * FROM live ORDER BY created_at, id LIMIT $5) oldest WHERE ` + stranded("$3::bool") + `
	UNION ALL
	(SELECT id FROM live WHERE $4::int IS NOT NULL AND NOT ` + stranded("$3::bool") + ` ORDER BY created_at, id OFFSET $4::int LIMIT $5)`

// displacedArgs takes the old plan's lease, so that a seat which has lapsed cannot displace a seat in use.
func displacedArgs(old locked, l license.License, most int) []any {
	var limit *int
	if l.Terms.IsOverLimit(old.seats) {
		limit = l.Terms.SeatLimit()
	}
	return []any{l.ID, leaseOf(old.Terms.Follows()), l.Terms.Follows().SeatBy == license.ByDomain, limit, most}
}

// countDisplaced returns how many seats the change from old to l displaces.
func countDisplaced(ctx context.Context, tx pgx.Tx, old locked, l license.License) (count int, err error) {
	err = tx.QueryRow(ctx, `SELECT count(*) FROM (`+displaced+`) seats`, displacedArgs(old, l, math.MaxInt32)...).Scan(&count)
	return count, err
}

// freeDisplaced frees the seats that are displaced once old has become l, with an event for each, newest
// first. It also deletes the seats that had lapsed.
func freeDisplaced(ctx context.Context, tx pgx.Tx, consumerID string, old locked, l license.License) (freed bool, _ error) {
	if err := deleteLapsed(ctx, tx, old.License); err != nil {
		return false, err
	}
	seats, err := querySeats(ctx, tx, l, `
		WITH freed AS (DELETE FROM activations WHERE id = ANY(ARRAY(`+displaced+`)) RETURNING `+seatColumns+`)
		SELECT * FROM freed ORDER BY created_at DESC, id DESC`, displacedArgs(old, l, maxDisplaced)...)
	if err != nil || len(seats) == 0 {
		return false, err
	}
	events := make([]event.Event, len(seats))
	for i, seat := range seats {
		events[i] = about(consumerID, l, seatEvent(event.LicenseDeactivated, seat))
	}
	return true, event.RecordAll(ctx, tx, events)
}
