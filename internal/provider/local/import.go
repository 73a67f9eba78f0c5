package local

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/event"
	"keyward/internal/fault"
	"keyward/internal/idempotency"
	"keyward/internal/idempotency/keystore"
	"keyward/internal/license"
	"keyward/internal/platform/postgres"
)

// Import implements license.Archive.
func (p Provider) Import(ctx context.Context, req idempotency.Request, b license.Batch, checked license.Report) (license.Report, error) {
	report, err := keystore.Atomically(ctx, p.db, req, func(tx pgx.Tx) (license.Report, error) {
		im := importer{Provider: p, Batch: b, tx: tx, report: checked}
		err := im.run(ctx)
		return im.report, err
	})
	if postgres.Violates(err, "licenses_key_unique") || postgres.Violates(err, "plans_code_unique") {
		err = fault.New(fault.OperationPending, "one of the rows was created by another request meanwhile; send the import again")
	}
	return report, err
}

// importer is one import's transaction.
type importer struct {
	Provider
	license.Batch
	tx     pgx.Tx
	now    time.Time
	report license.Report
	// plans has the plans that the batch names, by id and by code in lower case.
	plans map[string]*license.Plan
}

func (im *importer) run(ctx context.Context) error {
	now, err := im.lockKeys(ctx, im.tx)
	if err != nil {
		return err
	}
	im.now = now
	// A query plan that was cached while the tables were small would scan a whole table for each row, so
	// discard the cached plans, including those of triggers and foreign keys. Old statistics also make a sort
	// look free, which would let compareWithStored use the wrong index, so disable sorts.
	if _, err := im.tx.Exec(ctx, `DISCARD PLANS; SET LOCAL enable_sort = off; SET LOCAL jit = off`); err != nil {
		return err
	}
	if err := im.addPlans(ctx); err != nil {
		return err
	}
	if err := im.addLicenses(ctx); err != nil {
		return err
	}
	t := &im.report.Tally
	for i, row := range im.report.Licenses {
		if im.Licenses[i].IsLicense() || row.Error != nil {
			t.Add(row)
		}
	}
	if im.DryRun {
		return nil
	}
	return event.Record(ctx, im.tx, event.Event{
		Type: event.LicenseImported, ConsumerID: im.consumerID, SubjectID: im.consumerID,
		Details: event.Details{
			Created: &t.Created, Existing: &t.Existing, Differs: t.Differs, Updated: t.Updated, Skipped: t.Skipped, Failed: &t.Failed,
		},
	})
}

// created returns the report on a new row. In a dry run the report has no id.
func (im *importer) created(id string) license.Row {
	if im.DryRun {
		id = ""
	}
	return license.Row{Outcome: license.RowCreated, ID: id}
}

func (im *importer) addPlans(ctx context.Context) error {
	var refs []string
	for i, plan := range im.Batch.Plans {
		if im.report.Plans[i].Error == nil {
			refs = append(refs, strings.ToLower(plan.Code.Value))
		}
	}
	for i := range im.Licenses {
		refs = append(refs, strings.ToLower(im.Licenses[i].Change.Terms.Plan.Value))
		refs = append(refs, paymentPlans(im.Licenses[i])...)
	}
	slices.Sort(refs)
	rows, _ := im.tx.Query(ctx, `SELECT terms FROM plans WHERE consumer_id = $1 AND (lower(code) = ANY($2) OR id = ANY($2)) FOR KEY SHARE`,
		im.consumerID, slices.Compact(refs))
	stored, err := pgx.CollectRows(rows, pgx.RowTo[*license.Plan])
	if err != nil {
		return err
	}
	im.plans = map[string]*license.Plan{}
	for _, plan := range stored {
		im.plans[plan.ID] = plan
		im.plans[strings.ToLower(plan.Code)] = plan
	}
	prices, err := im.readPrices(ctx)
	if err != nil {
		return err
	}
	var added [][]any
	var created []license.Plan
	var amended []int
	for i, imported := range im.Batch.Plans {
		code := strings.ToLower(imported.Code.Value)
		row := &im.report.Plans[i]
		switch {
		case row.Error != nil:
		case im.plans[code] != nil:
			*row = im.comparePlan(imported, im.plans[code], prices)
			if row.Outcome == license.RowUpdated {
				amended = append(amended, i)
			}
		default:
			plan := imported.Plan(im.now)
			if err := prices.assign(plan); err != nil {
				*row = license.FailedRow(err)
				continue
			}
			created = append(created, plan)
			im.plans[code] = &plan
			*row = im.created(plan.ID)
			added = append(added, append(im.planArguments(plan), plan.CreatedAt))
		}
	}
	if err := im.copyInto(ctx, "plans", planColumns, added); err != nil {
		return err
	}
	if err := im.updatePlans(ctx, amended); err != nil || im.DryRun {
		return err
	}
	// The new plans come last, because they may take prices that the updates have freed.
	return im.claimPrices(ctx, im.tx, created...)
}

func (im *importer) addLicenses(ctx context.Context) error {
	known, err := im.compareWithStored(ctx)
	if err != nil {
		return err
	}
	// Retired keys are read second, so a key that is rotated meanwhile is found by one of the two reads.
	retired, err := im.retiredKeys(ctx, im.keysBesides(known))
	if err != nil {
		return err
	}
	if err := im.updateLicenses(ctx); err != nil {
		return err
	}
	stillLive, err := im.holdersOfRetiredKeys(ctx)
	if err != nil {
		return err
	}
	var added, continued []license.Record
	var history license.History
	for i := range im.Licenses {
		imported := &im.Licenses[i]
		row := &im.report.Licenses[i]
		if row.Outcome != "" {
			continue
		}
		if h := imported.History; h != nil {
			*row = addHistory(&history, *h, stillLive)
			continue
		}
		holder, taken := known[imported.Key()]
		if skipped, ok := retired[license.HashKey(imported.Key())]; ok && !taken {
			*row = skipped
			continue
		}
		r, err := im.record(imported)
		switch {
		case err != nil:
			*row = license.FailedRow(err)
		case taken && !r.Continued: // The row repeats an earlier row of the batch.
			*row = license.Row{Outcome: license.RowExisting, ID: holder.id}
		case !r.Continued:
			*row = im.created(r.ID)
			row.Preview = im.preview(r.License)
			added = append(added, r)
			known[r.Key] = keyHolder{id: row.ID, createdAt: r.CreatedAt}
		case holder.createdAt.Equal(r.CreatedAt), im.DryRun && !taken:
			// In a dry run, the license may have been in an earlier call, which stored nothing.
			r.ID = holder.id
			*row = license.Row{Outcome: license.RowExisting, ID: r.ID}
			continued = append(continued, r)
		default:
			*row = license.FailedRow(fault.Invalid("continued", "matches no license with this key and created_at"))
		}
	}
	if err := im.store(ctx, added); err != nil {
		return err
	}
	if err := im.addSeats(ctx, continued); err != nil {
		return err
	}
	return im.storeHistory(ctx, history)
}

// planOf returns the plan that a row names, or nil if it names none. It fails if the row needs a period
// that the plan lacks.
func (im *importer) planOf(imported *license.Imported) (*license.Plan, error) {
	ref := strings.ToLower(imported.Change.Terms.Plan.Value)
	if ref != "" && im.plans[ref] == nil {
		return nil, license.ErrUnknownPlan
	}
	return im.plans[ref], imported.CheckPlan(im.plans[ref])
}

// record returns what to store for a row.
func (im *importer) record(imported *license.Imported) (license.Record, error) {
	plan, err := im.planOf(imported)
	if err != nil {
		return license.Record{}, err
	}
	return imported.Record(plan, im.now)
}

// preview returns nil unless the import is a dry run.
func (im *importer) preview(l license.License) *license.RowPreview {
	if !im.DryRun {
		return nil
	}
	return license.NewRowPreview(l, im.now)
}

type keyHolder struct {
	id        string
	createdAt time.Time
}

// keysBesides returns the keys of the rows that have not failed, except for the known keys.
func (im *importer) keysBesides(known map[string]keyHolder) []string {
	var keys []string
	for i, row := range im.report.Licenses {
		key := im.Licenses[i].Key()
		if _, taken := known[key]; row.Error == nil && key != "" && !taken {
			keys = append(keys, key)
		}
	}
	return keys
}
