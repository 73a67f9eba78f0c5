package local

import (
	"time"

	"keyward/internal/field/cursor"
	"keyward/internal/platform/postgres"
)

// Lapsed seats stay until their license's next activation, so a license may have any
// number of live seats and any number of lapsed ones. The statements here cost in
// proportion to the smaller of the two numbers, which the SQL function seat_census finds.

// livePage is a query for a page of a license's live seats, which the clauses select and order
// by age. If few seats have lapsed, it reads in that order and skips them. Otherwise it
// fetches the live seats and sorts them. IS TRUE keeps the first read off the index of last_seen_at.
func livePage(columns, licenseID, lease, clauses string) string {
	return `SELECT page.* FROM seat_census(` + licenseID + `, ` + lease + `), LATERAL (
		(SELECT ` + columns + ` FROM (SELECT * FROM activations WHERE few_lapsed AND (last_seen_at > cutoff) IS TRUE) by_age` + clauses + `)
		UNION ALL
		(SELECT ` + columns + ` FROM (SELECT * FROM activations WHERE NOT few_lapsed AND license_id = ` + licenseID + ` AND last_seen_at > cutoff
			ORDER BY last_seen_at LIMIT live) by_lease` + clauses + `)) page`
}

// seatsAfter returns the statement for the live seats that follow a cursor. The lease is nil
// if seats do not float, and is otherwise the statement's parameter $2.
func seatsAfter(columns, licenseID string, lease *time.Duration, d postgres.Direction, after cursor.Cursor, limit int) (sql string, args []any) {
	var w postgres.Where
	if lease != nil {
		w.Args = append(w.Args, licenseID, lease)
	}
	w.Seek("license_id", licenseID)
	clauses, args := w.InOrder(d, "created_at", "id", after, limit)
	if lease == nil {
		return `SELECT ` + columns + ` FROM activations` + clauses, args
	}
	return livePage(columns, "(SELECT $1::text)", "(SELECT $2::interval)", clauses), args
}
