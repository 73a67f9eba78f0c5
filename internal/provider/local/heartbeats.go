package local

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/license"
	"keyward/internal/platform/batch"
)

// Touch implements license.Registry.
func (r Registry) Touch(ctx context.Context, c license.Credential, m license.KeyMatch, fingerprint string) (license.Activation, error) {
	l := m.License
	if !l.Terms.IsOverLimit(m.SeatsUsed) {
		beat := heartbeat{licenseID: l.ID, fingerprint: fingerprint, lease: l.Terms.Follows().SeatLease.Length()}
		row, _, err := r.heartbeats.Do(ctx, beat)
		if err != nil || row.ID != "" {
			return row.activation(l), err
		}
	}
	// The batch has left the seat alone. It may be surplus, locked, or live only because of an outage.
	// The subqueries hide their parameters, or Postgres would plan the statement anew for each heartbeat.
	seats, err := querySeats(forLicensees(ctx, c.ConsumerID), r.db, l, `
		UPDATE activations a SET last_seen_at = statement_timestamp()
		WHERE license_id = $1 AND fingerprint = $2 AND (`+lapsed("$3::interval")+`) IS NOT TRUE
			AND `+withinLimit("(SELECT seats FROM licenses WHERE id = $1)", "(SELECT $4::int)", "$3::interval", "(SELECT $5::bool)")+`
		RETURNING `+seatColumns,
		l.ID, fingerprint, leaseOf(l.Terms.Follows()), l.Terms.SeatLimit(), l.Terms.Follows().SeatBy == license.ByDomain)
	if err != nil {
		return license.Activation{}, err
	}
	if len(seats) == 0 {
		return license.Activation{}, license.VerdictNotActivated.Err()
	}
	return seats[0], nil
}

// heartbeat names a seat. Its lease is 0 if seats do not float.
type heartbeat struct {
	licenseID, fingerprint string
	lease                  time.Duration
}

const touchAll = `
	UPDATE activations SET last_seen_at = statement_timestamp() WHERE ctid = ANY(ARRAY(
		SELECT seat.ctid FROM unnest((SELECT $1::text[]), (SELECT $2::text[]), (SELECT $3::interval[])) q (license_id, fingerprint, lease),
			LATERAL (SELECT ctid FROM activations WHERE license_id = q.license_id AND fingerprint = q.fingerprint
				AND (q.lease = '0' OR last_seen_at > statement_timestamp() - q.lease) FOR NO KEY UPDATE SKIP LOCKED) seat))
	RETURNING ` + seatColumns

// touchAll extends, in one commit, the leases that have not run out by the clock. The result is zero for any other seat.
func (b *batches) touchAll(ctx context.Context, beats []batch.Entry[heartbeat]) ([]seatRow, error) {
	touched := make(map[heartbeat]seatRow, len(beats))
	var row seatRow
	rows, _ := b.db.Query(forWriteBatches(ctx), touchAll,
		batch.Column(beats, func(h heartbeat) string { return h.licenseID }),
		batch.Column(beats, func(h heartbeat) string { return h.fingerprint }),
		batch.Column(beats, func(h heartbeat) time.Duration { return h.lease }))
	_, err := pgx.ForEachRow(rows, row.targets(), func() error {
		touched[heartbeat{licenseID: row.LicenseID, fingerprint: row.Fingerprint}] = row
		return nil
	})
	return batch.Column(beats, func(h heartbeat) seatRow {
		return touched[heartbeat{licenseID: h.licenseID, fingerprint: h.fingerprint}]
	}), err
}
