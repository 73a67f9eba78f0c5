package local

import (
	"context"
	"errors"
	"maps"
	"slices"

	"keyward/internal/event"
	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/license"
)

// This file compares the rows of an import with the stored plans and licenses, and applies those that differ.

var errChangedMeanwhile = fault.New(fault.OperationPending, "one of the rows was changed by another request meanwhile; send the import again")

// compared returns the report on a row that differs from what is stored in the given fields, which may be none.
func (im *importer) compared(id string, fields []string) license.Row {
	switch {
	case len(fields) == 0:
		return license.Row{Outcome: license.RowExisting, ID: id}
	case im.Batch.Update:
		return license.Row{Outcome: license.RowUpdated, ID: id, Fields: fields}
	default:
		return license.Row{Outcome: license.RowDiffers, ID: id, Fields: fields}
	}
}

// comparePlan returns the report on a row whose plan exists. If the row is to be applied, it also changes the
// plan in memory, so that the licenses of the batch get the new terms even in a dry run.
func (im *importer) comparePlan(imported license.ImportedPlan, stored *license.Plan, prices importedPrices) license.Row {
	plan := imported.Amendment().Apply(*stored)
	row := im.compared(stored.ID, plan.Changes(*stored))
	if row.Outcome == license.RowUpdated {
		if err := prices.assign(plan); err != nil {
			return license.FailedRow(err)
		}
		*stored = plan
	}
	return row
}

// updatePlans applies the plan rows at the given indexes.
func (im *importer) updatePlans(ctx context.Context, indexes []int) error {
	if im.DryRun {
		return nil
	}
	var unconditional field.Precondition
	for _, i := range indexes {
		if _, err := im.updatePlan(ctx, im.tx, unconditional, im.report.Plans[i].ID, im.Batch.Plans[i].Amendment()); err != nil {
			return err
		}
	}
	return nil
}

// compareWithStored reports on each license row whose key is stored, and returns the holders of those keys.
// Licenses can be large, so it compares each as it arrives, and keeps none.
func (im *importer) compareWithStored(ctx context.Context) (map[string]keyHolder, error) {
	keys := make([]string, len(im.Licenses))
	for i, row := range im.report.Licenses {
		if row.Error == nil {
			keys[i] = im.Licenses[i].Key()
		}
	}
	// While a consumer is moving in, the statistics say that it has few licenses, so the planner thinks that
	// any index would do. Asking for an order that only the index of keys gives makes it use that index.
	rows, _ := im.tx.Query(ctx, `SELECT `+ownColumns.sql()+`, l.plan_id, l.seats, number - 1,
			CASE WHEN l.plan_id <> ALL($3::text[]) THEN (SELECT terms FROM plans WHERE id = l.plan_id) END
		FROM unnest($2::text[]) WITH ORDINALITY asked (asked_key, number), LATERAL (
			SELECT * FROM licenses WHERE consumer_id = $1 AND key BETWEEN asked_key AND asked_key ORDER BY key LIMIT 1) l`,
		im.consumerID, keys, slices.AppendSeq([]string{}, maps.Keys(im.plans)))
	defer rows.Close()
	known := make(map[string]keyHolder, len(keys))
	for rows.Next() {
		stored := locked{License: license.License{Terms: &license.Terms{}}, now: im.now}
		var planID *string
		var i int
		if err := rows.Scan(ownColumns.targets(&stored.License, &planID, &stored.seats, &i, &stored.Terms.Plan)...); err != nil {
			return nil, err
		}
		if planID != nil && stored.Terms.Plan == nil { // The statement leaves out the plans that are in memory.
			stored.Terms.Plan = im.plans[*planID]
		}
		known[stored.Key] = keyHolder{id: stored.ID, createdAt: stored.CreatedAt}
		if im.Licenses[i].IsLicense() {
			_, im.report.Licenses[i] = im.amend(&im.Licenses[i], stored)
		}
	}
	return known, rows.Err()
}

// amend returns the stored license as the row would leave it, and the report on the row.
func (im *importer) amend(imported *license.Imported, stored locked) (license.License, license.Row) {
	plan, err := im.planOf(imported)
	if err != nil {
		return license.License{}, license.FailedRow(err)
	}
	l, err := imported.Amend(stored.License, plan, stored.seats > 0, im.now)
	row := im.compared(stored.ID, l.Amendments(stored.License))
	if row.Outcome != license.RowUpdated {
		return l, row
	}
	if err != nil {
		return l, license.FailedRow(err)
	}
	row.Preview = im.preview(l)
	return l, row
}

// updateLicenses applies the rows that are reported as updated. The comparison took no locks, so each license
// is locked and compared again.
func (im *importer) updateLicenses(ctx context.Context) error {
	var saved []string
	for i, row := range im.report.Licenses {
		if im.DryRun || row.Outcome != license.RowUpdated {
			continue
		}
		old, err := lock(ctx, im.tx, matching(row.ID), im.consumerID, row.ID)
		if err != nil && !errors.Is(err, license.ErrNotFound) {
			return err
		}
		if old.Key != im.Licenses[i].Key() {
			return errChangedMeanwhile
		}
		l, row := im.amend(&im.Licenses[i], old)
		im.report.Licenses[i] = row
		if row.Outcome != license.RowUpdated {
			continue
		}
		if err := im.saveAmended(ctx, old, l); err != nil {
			return err
		}
		saved = append(saved, l.ID)
	}
	if len(saved) == 0 {
		return nil
	}
	_, err := im.tx.Exec(ctx, `UPDATE licenses SET reminders_after = $2 WHERE id = ANY($1)`, saved, im.remindersAfter())
	return err
}

// saveAmended records the events that an update, and then a suspension or a reinstatement, would record.
func (im *importer) saveAmended(ctx context.Context, old locked, l license.License) error {
	if !l.CreatedAt.Equal(old.CreatedAt) { // No other write changes created_at, so save leaves it alone.
		if _, err := im.tx.Exec(ctx, `UPDATE licenses SET created_at = $2 WHERE id = $1`, l.ID, l.CreatedAt); err != nil {
			return err
		}
	}
	updated := l
	updated.Terms = new(*l.Terms)
	updated.Terms.Status = old.Terms.Status
	if d := event.Compare(old.AuditedInImport(), updated.AuditedInImport()); len(d.After) > 0 {
		if _, err := im.saveChange(ctx, im.tx, old, updated, updateEvent(d)); err != nil {
			return err
		}
		old.License = updated
	}
	d := event.Compare(old.Audited(), l.Audited())
	if len(d.After) == 0 {
		return nil
	}
	e := event.Event{Type: event.LicenseReinstated, Details: event.Details{Difference: d}}
	if l.Terms.Status == license.Suspended {
		e.Type = event.LicenseSuspended
	}
	_, err := im.saveChange(ctx, im.tx, old, l, e)
	return err
}
