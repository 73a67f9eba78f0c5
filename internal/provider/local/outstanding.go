package local

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/event"
	"keyward/internal/idempotency"
	"keyward/internal/idempotency/keystore"
	"keyward/internal/license"
	"keyward/internal/platform/postgres"
)

// outstandingRows is the SQL, from FROM on, for the outstanding certificates of a license.
func outstandingRows(licenseID string) string {
	return `FROM outstanding_certificates WHERE license_id = ` + licenseID + ` AND until > now()`
}

func outstanding(ctx context.Context, db postgres.Querier, l license.License) (license.Outstanding, error) {
	o := license.Outstanding{Limit: l.Terms.OutstandingLimit()}
	var until *time.Time
	err := db.QueryRow(ctx, `SELECT coalesce(sum(count), 0), max(until) `+outstandingRows("$1"), l.ID).Scan(&o.Count, &until)
	if until != nil {
		o.Until = *until
	}
	return o, err
}

func readOutstanding(ctx context.Context, pool *postgres.Pool, l license.License) (license.Outstanding, error) {
	return postgres.Read(ctx, pool, func(ctx context.Context, db postgres.Querier) (license.Outstanding, error) {
		return outstanding(ctx, db, l)
	})
}

// Outstanding implements license.Registry.
func (r Registry) Outstanding(ctx context.Context, c license.Credential, l license.License) (license.Outstanding, error) {
	return readOutstanding(forLicensees(ctx, c.ConsumerID), r.db.Pool, l)
}

// OutstandingCertificates implements license.Authority.
func (p Provider) OutstandingCertificates(ctx context.Context, ref string) (license.Outstanding, error) {
	l, _, err := p.Get(ctx, ref, true)
	if err != nil {
		return license.Outstanding{}, err
	}
	return readOutstanding(ctx, p.db.Pool, l)
}

// ClearOutstandingCertificates implements license.Authority.
func (p Provider) ClearOutstandingCertificates(ctx context.Context, req idempotency.Request, ref string) (license.Receipt, error) {
	return keystore.Atomically(ctx, p.db, req, func(tx pgx.Tx) (license.Receipt, error) {
		l, err := p.lock(ctx, tx, req, ref)
		if err != nil {
			return license.Receipt{}, err
		}
		var cleared int
		err = tx.QueryRow(ctx, `
			WITH lifted AS (UPDATE activations SET short_certificates = false WHERE license_id = $1 AND short_certificates),
			cleared AS (DELETE FROM outstanding_certificates WHERE license_id = $1 RETURNING count, until)
			SELECT coalesce(sum(count), 0) FROM cleared WHERE until > now()`, l.ID).Scan(&cleared)
		if err != nil || cleared == 0 {
			return license.Receipt{}, err
		}
		type state struct {
			Count int `json:"outstanding_certificates"`
		}
		return license.Receipt{}, record(ctx, tx, p.consumerID, l.License, updateEvent(event.Compare(state{Count: cleared}, state{})))
	})
}
