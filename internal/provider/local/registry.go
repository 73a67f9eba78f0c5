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
	*batches
	// trialRate is how many trials one address may start in a day.
	trialRate int
}

// NewRegistry returns the registry of all consumers' licenses.
func NewRegistry(db *postgres.DB, trialRate int) Registry {
	return Registry{batches: newBatches(db), trialRate: trialRate}
}

// Provider returns the provider for a consumer's licenses, which shares its batches with all others.
func (r Registry) Provider(consumerID string) Provider {
	return Provider{db: r.db, batches: r.batches, consumerID: consumerID}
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
		l, err := lock(ctx, tx, byKey, c.ConsumerID, license.StoredKey(c.Key))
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

// Vendor implements license.Registry.
func (r Registry) Vendor(ctx context.Context, consumerID string) (string, error) {
	var name, mailFrom string
	err := r.db.QueryRow(forLicensees(ctx, consumerID), `
		SELECT name, mail_from FROM consumers
		WHERE id = $1 AND (mail_from <> '' OR EXISTS (SELECT FROM plans WHERE consumer_id = $1 AND terms->>'self_service' = 'true'))`,
		consumerID).Scan(&name, &mailFrom)
	if errors.Is(err, pgx.ErrNoRows) {
		return "", nil
	}
	return license.VendorName(name, mailFrom), err
}
