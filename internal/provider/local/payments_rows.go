package local

import (
	"context"

	"github.com/jackc/pgx/v5"

	"keyward/internal/field/cursor"
	"keyward/internal/idempotency"
	"keyward/internal/idempotency/keystore"
	"keyward/internal/license"
	"keyward/internal/platform/postgres"
)

// This file reads and writes the rows of payments.

const paymentColumns = `id, state, same_as, received_at, reference, renews, purchase`

func paymentFields(r *license.PaymentRecord) []any {
	return []any{&r.ID, &r.State, &r.SameAs, &r.ReceivedAt, &r.Reference, &r.Renews, &r.Purchase}
}

func scanPayment(row pgx.CollectableRow) (r license.PaymentRecord, err error) {
	err = row.Scan(paymentFields(&r)...)
	return r, err
}

// storedPayment is a payment with the id of its license, which is empty if it has none.
type storedPayment struct {
	license.PaymentRecord
	licenseID string
}

// claim returns the row of a payment's id, and makes it if there is none. It writes even for a repeat, so that
// the repeat's answer is as durable as the first.
//
// The license is locked before the payment, which is the order in which deleting a license locks them.
func (c cashier) claim(ctx context.Context, id string) (storedPayment, error) {
	var known storedPayment
	err := c.tx.QueryRow(ctx, `
		INSERT INTO payments (consumer_id, id)
		SELECT $1, $2 FROM (SELECT count(*) FROM (
			SELECT FROM licenses WHERE id = (SELECT license_id FROM payments WHERE consumer_id = $1 AND id = $2) FOR KEY SHARE) l) held
		ON CONFLICT (consumer_id, id) DO UPDATE SET state = payments.state
		RETURNING `+paymentColumns+`, coalesce(license_id, '')`, c.consumerID, id).Scan(append(paymentFields(&known.PaymentRecord), &known.licenseID)...)
	return known, err
}

// licenseFor returns the id of the license that a reference's payments go to, or "" if there is none. That is
// the license which has the reference, or else the one that had it when earlier payments came.
func (c cashier) licenseFor(ctx context.Context, reference string) (string, error) {
	var holders []string
	var paidFor string
	err := c.tx.QueryRow(ctx, `SELECT
		ARRAY(SELECT id FROM licenses WHERE consumer_id = $1 AND reference = $2 AND reference <> '' LIMIT 2 FOR KEY SHARE),
		coalesce((SELECT id FROM licenses WHERE id = (SELECT license_id FROM payments
			WHERE consumer_id = $1 AND reference = $2 AND license_id IS NOT NULL ORDER BY received_at DESC LIMIT 1) FOR KEY SHARE), '')`,
		c.consumerID, reference).Scan(&holders, &paidFor)
	switch {
	case err != nil:
		return "", err
	case len(holders) == 1:
		return holders[0], nil
	case len(holders) > 1 && paidFor == "":
		return "", license.ErrSharedReference
	}
	return paidFor, nil
}

func (c cashier) lockWithLedger(ctx context.Context, licenseID string) (locked, license.Ledger, error) {
	l, err := c.lock(ctx, c.tx, idempotency.Request{}, licenseID)
	if err != nil {
		return l, nil, err
	}
	rows, _ := c.tx.Query(ctx, `SELECT `+paymentColumns+` FROM payments WHERE license_id = $1`, licenseID)
	ledger, err := pgx.CollectRows(rows, scanPayment)
	return l, ledger, err
}

// storeArrival stores a payment that has arrived for the license l, and records its events.
func (c cashier) storeArrival(ctx context.Context, r license.PaymentRecord, l license.License) error {
	_, err := c.tx.Exec(ctx, `
		UPDATE payments SET received_at = $3, reference = $4, license_id = $5, purchase = $6, renews = $7 WHERE consumer_id = $1 AND id = $2`,
		c.consumerID, r.ID, r.ReceivedAt, r.Reference, l.ID, r.Purchase, r.Renews)
	if err != nil {
		return err
	}
	if err := c.recordPayment(ctx, l, r, license.PaymentPaid); err != nil || r.State == license.PaymentPaid {
		return err
	}
	return c.recordPayment(ctx, l, r, r.State)
}

func (c cashier) storeState(ctx context.Context, r license.PaymentRecord) error {
	_, err := c.tx.Exec(ctx, `UPDATE payments SET state = $3 WHERE consumer_id = $1 AND id = $2`, c.consumerID, r.ID, r.State)
	return err
}

// SetRenews implements license.Cashier. It leaves a license alone that has moved on to another subscription.
func (p Provider) SetRenews(ctx context.Context, req idempotency.Request, reference string, renews bool) (license.Receipt, error) {
	return keystore.Atomically(ctx, p.db, req, func(tx pgx.Tx) (license.Receipt, error) {
		_, err := tx.Exec(ctx, setRenews+`consumer_id = $2 AND reference = $3 AND reference <> ''`, renews, p.consumerID, reference)
		return license.Receipt{}, err
	})
}

// setRenews starts a statement that sets whether licenses renew. A subscription that ends within its last week
// is owed the reminder that it was spared.
const setRenews = `UPDATE licenses SET renews = $1, reminders_after = CASE WHEN $1 THEN reminders_after ELSE now() END
	WHERE renews IS DISTINCT FROM $1 AND `

// cancel notes that a payment's subscription will not pay again.
func (c cashier) cancel(ctx context.Context, known storedPayment) error {
	_, ledger, err := c.lockWithLedger(ctx, known.licenseID)
	if err != nil {
		return err
	}
	if _, err := c.tx.Exec(ctx, `UPDATE payments SET renews = false WHERE consumer_id = $1 AND id = $2`, c.consumerID, known.ID); err != nil {
		return err
	}
	if ledger.EndsWith(known.PaymentRecord) {
		_, err = c.tx.Exec(ctx, setRenews+`id = $2`, false, known.licenseID)
	}
	return err
}

// Payments implements license.Cashier.
func (p Provider) Payments(ctx context.Context, ref string, after cursor.Cursor, limit int) (cursor.Page[license.PaymentRecord], error) {
	l, _, err := p.Get(ctx, ref, false)
	if err != nil {
		return cursor.Page[license.PaymentRecord]{}, err
	}
	var w postgres.Where
	w.Seek("license_id", l.ID)
	clauses, args := w.InOrder(postgres.Descending, "received_at", "id", after, limit)
	payments, err := postgres.Read(ctx, p.db.Pool, func(ctx context.Context, db postgres.Querier) ([]license.PaymentRecord, error) {
		rows, _ := db.Query(ctx, `SELECT `+paymentColumns+` FROM payments`+clauses, args...)
		return pgx.CollectRows(rows, scanPayment)
	})
	return cursor.Cut(payments, limit, license.PaymentRecord.Cursor), err
}
