package local

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"keyward/internal/license"
)

// This file moves payments with an export. Ids do not move, so a file names licenses by key and plans by code.

func (p Provider) exportPayments(ctx context.Context, visit func(license.History) error) error {
	after := ""
	for {
		rows, _ := p.db.Query(ctx, `SELECT `+paymentColumns+`,
				coalesce((SELECT key FROM licenses WHERE id = license_id), ''),
				(SELECT jsonb_object_agg(id, code) FROM plans
					WHERE id IN (purchase->>'plan', purchase->'before'->>'plan', purchase->'by_hand'->>'plan'))
			FROM payments WHERE consumer_id = $1 AND id > $2 ORDER BY id LIMIT $3`, p.consumerID, after, exportRows)
		payments, err := pgx.CollectRows(rows, scanExportedPayment)
		if err != nil || len(payments) == 0 {
			return err
		}
		for part := range slices.Chunk(payments, license.HistoryPerRow) {
			if err := visit(license.History{Payments: part}); err != nil {
				return err
			}
		}
		after = payments[len(payments)-1].ID
	}
}

func scanExportedPayment(row pgx.CollectableRow) (license.ExportedPayment, error) {
	var payment license.ExportedPayment
	var codes map[string]string
	if err := row.Scan(append(paymentFields(&payment.PaymentRecord), &payment.LicenseKey, &codes)...); err != nil {
		return payment, err
	}
	for _, ref := range payment.PlanRefs() {
		*ref = cmp.Or(codes[*ref], *ref)
	}
	return payment, nil
}

// paymentPlans returns the codes of the plans that a row's payments name, in lower case.
func paymentPlans(row license.Imported) (codes []string) {
	if row.History == nil {
		return nil
	}
	for _, payment := range row.History.Payments {
		for _, ref := range payment.PlanRefs() {
			codes = append(codes, strings.ToLower(*ref))
		}
	}
	return codes
}

// storePayments adds the payments that the consumer lacks. Their licenses are in the file as the payments left
// them, so only a refund that came here before the import changes a license.
func (im *importer) storePayments(ctx context.Context, payments []license.ExportedPayment) error {
	if len(payments) == 0 {
		return nil
	}
	var ids []string
	byID := map[string]license.ExportedPayment{}
	for _, payment := range payments {
		if _, twice := byID[payment.ID]; !twice {
			ids = append(ids, payment.ID)
			byID[payment.ID] = im.withPlanIDs(payment)
		}
	}
	rows, _ := im.tx.Query(ctx, `SELECT `+paymentColumns+` FROM payments
		WHERE consumer_id = $1 AND id = ANY($2) AND license_id IS NULL AND state > 'paid'`, im.consumerID, ids)
	marked, err := pgx.CollectRows(rows, scanPayment)
	if err != nil {
		return err
	}
	if err := im.insertPayments(ctx, ids, byID); err != nil {
		return err
	}
	c := cashier{Provider: im.Provider, tx: im.tx, now: im.now}
	for _, payment := range marked {
		if _, err := c.markWithOtherName(ctx, payment.ID, payment.State); err != nil {
			return err
		}
	}
	return nil
}

// withPlanIDs returns a copy of a payment that names its plans by their ids here.
func (im *importer) withPlanIDs(payment license.ExportedPayment) license.ExportedPayment {
	if bought := payment.Purchase; bought != nil {
		payment.Purchase = new(*bought)
		if bought.Before != nil {
			payment.Purchase.Before = new(*bought.Before)
		}
	}
	for _, ref := range payment.PlanRefs() {
		if plan := im.plans[strings.ToLower(*ref)]; plan != nil {
			*ref = plan.ID
		}
	}
	return payment
}

// insertPayments replaces the rows that have no license. A payment that has one only moves on to a later
// state, and only in an import that updates licenses.
func (im *importer) insertPayments(ctx context.Context, ids []string, byID map[string]license.ExportedPayment) error {
	entries := make([]license.ExportedPayment, len(ids))
	for i, id := range ids {
		entries[i] = byID[id]
	}
	rows, _ := im.tx.Query(ctx, `
		WITH entries AS (
			SELECT * FROM jsonb_to_recordset($2) entry (id text, state payment_state, same_as text, received_at timestamptz,
				reference text, renews boolean, purchase jsonb, license_key text)),
		updated AS (
			UPDATE payments p SET state = e.state FROM entries e
			WHERE $3 AND p.consumer_id = $1 AND p.id = e.id AND p.license_id IS NOT NULL AND e.state > p.state)
		INSERT INTO payments AS p (consumer_id, id, state, same_as, received_at, reference, renews, purchase, license_id)
		SELECT $1, id, state, coalesce(same_as, ''), received_at, coalesce(reference, ''), renews IS TRUE, purchase, nullif(`+idOfLicenseKey+`, '')
		FROM entries
		ON CONFLICT (consumer_id, id) DO UPDATE SET (state, same_as, received_at, reference, renews, purchase, license_id) = (
			excluded.state, coalesce(nullif(p.same_as, ''), excluded.same_as), coalesce(excluded.received_at, p.received_at),
			coalesce(nullif(excluded.reference, ''), p.reference), excluded.renews, excluded.purchase, excluded.license_id)
		WHERE p.license_id IS NULL
		RETURNING coalesce(license_id, '')`, im.consumerID, entries, im.Batch.Update)
	licenseIDs, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return err
	}
	tag, err := im.tx.Exec(ctx, `SELECT FROM payments WHERE license_id = ANY($1) GROUP BY license_id HAVING count(*) > $2`, licenseIDs, license.MaxPayments)
	if err == nil && tag.RowsAffected() > 0 {
		return license.ErrTooManyPayments
	}
	return err
}
