package local

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"keyward/internal/field/cursor"
	"keyward/internal/license"
	"keyward/internal/platform/postgres"
)

// Registry implements license.Registry.
type Registry struct {
	*finder
	db *postgres.DB
	// trialRate is how many trials one address may start in a day.
	trialRate int
}

// NewRegistry returns the registry of all consumers' licenses.
func NewRegistry(db *postgres.DB, trialRate int) Registry {
	return Registry{finder: newFinder(db.Validation), db: db, trialRate: trialRate}
}

// forLicensees gives a vendor's licensees their own share of the connections, so that they cannot use up
// the vendor's share.
func forLicensees(ctx context.Context, consumerID string) context.Context {
	return postgres.ForTenant(ctx, "licensees of "+consumerID)
}

// withLock runs a licensee's write on its locked license.
func (r Registry) withLock(ctx context.Context, c license.Credential, write func(pgx.Tx, locked) error) error {
	// Writes queue by the corrected key, so that all spellings of one key share a queue.
	return r.db.InTurn(forLicensees(ctx, c.ConsumerID), c.ConsumerID+" "+license.CorrectedKey(c.Key), func(tx pgx.Tx) error {
		l, err := lock(ctx, tx, byKey, c.ConsumerID, c.Key)
		if errors.Is(err, license.ErrNotFound) {
			return license.VerdictNotFound.Err()
		} else if err != nil {
			return err
		}
		return write(tx, l)
	})
}

// Activate implements license.Registry.
func (r Registry) Activate(ctx context.Context, c license.Credential, seat license.Seat, admit func(license.License) error) (license.Activation, error) {
	var a license.Activation
	err := r.withLock(ctx, c, func(tx pgx.Tx, l locked) (err error) {
		if err = admit(l.License); err == nil {
			a, err = takeSeat(ctx, tx, c.ConsumerID, l, seat, holder)
		}
		return err
	})
	return a, err
}

// Deactivate implements license.Registry.
func (r Registry) Deactivate(ctx context.Context, c license.Credential, seat license.Seat) error {
	return r.withLock(ctx, c, func(tx pgx.Tx, l locked) error {
		name, err := l.Terms.Follows().HeldAs(seat)
		if err != nil {
			return err
		}
		return freeSeat(ctx, tx, c.ConsumerID, l, "fingerprint = $2", name, holder)
	})
}

// Free implements license.Registry.
func (r Registry) Free(ctx context.Context, c license.Credential, id string) error {
	return r.withLock(ctx, c, func(tx pgx.Tx, l locked) error { return freeSeat(ctx, tx, c.ConsumerID, l, "id = $2", id, holder) })
}

// Seats implements license.Registry.
func (r Registry) Seats(ctx context.Context, c license.Credential, l license.License, after cursor.Cursor, limit int) (cursor.Page[license.Activation], error) {
	return liveSeats(forLicensees(ctx, c.ConsumerID), r.db.Pool, l, after, limit)
}

// Touch implements license.Registry.
func (r Registry) Touch(ctx context.Context, c license.Credential, l license.License, fingerprint string) (license.Activation, error) {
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
