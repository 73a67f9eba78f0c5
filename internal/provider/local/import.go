package local

import (
	"context"
	"errors"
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
	err := im.tx.QueryRow(ctx, `SELECT now() FROM consumers, `+keysLock+`
		WHERE id = $1 AND provider = 'local' FOR KEY SHARE OF consumers`, im.consumerID).Scan(&im.now)
	if errors.Is(err, pgx.ErrNoRows) {
		return fault.ErrConsumerChanged
	} else if err != nil {
		return err
	}
	// A query plan that was cached while the tables were small would scan a whole table for each row, so
	// discard the cached plans, including those of triggers and foreign keys. Old statistics also make a sort
	// look free, which would let knownKeys use the wrong index, so disable sorts.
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
		if !im.Licenses[i].Continued || row.Error != nil {
			t.Add(row)
		}
	}
	if im.DryRun {
		return nil
	}
	return event.Record(ctx, im.tx, event.Event{
		Type: event.LicenseImported, ConsumerID: im.consumerID, SubjectID: im.consumerID,
		Details: event.Details{Created: &t.Created, Existing: &t.Existing, Failed: &t.Failed},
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
	var added [][]any
	for i, imported := range im.Batch.Plans {
		code := strings.ToLower(imported.Code.Value)
		row := &im.report.Plans[i]
		switch {
		case row.Error != nil:
		case im.plans[code] != nil:
			*row = license.Row{Outcome: license.RowExisting, ID: im.plans[code].ID}
		default:
			plan := imported.Plan(im.now)
			im.plans[code] = &plan
			*row = im.created(plan.ID)
			added = append(added, append(im.planArguments(plan), plan.CreatedAt))
		}
	}
	return im.copyInto(ctx, "plans", planColumns, added)
}

func (im *importer) addLicenses(ctx context.Context) error {
	known, err := im.knownKeys(ctx)
	if err != nil {
		return err
	}
	var added, continued []license.Record
	for i := range im.Licenses {
		imported := &im.Licenses[i]
		row := &im.report.Licenses[i]
		if row.Error != nil {
			continue
		}
		ref := strings.ToLower(imported.Change.Terms.Plan.Value)
		r, err := imported.Record(im.plans[ref], im.now)
		holder, taken := known[r.Key]
		switch {
		case taken && !r.Continued:
			*row = license.Row{Outcome: license.RowExisting, ID: holder.id}
		case ref != "" && im.plans[ref] == nil:
			*row = license.FailedRow(license.ErrUnknownPlan)
		case err != nil:
			*row = license.FailedRow(err)
		case !r.Continued:
			*row = im.created(r.ID)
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
	return im.addSeats(ctx, continued)
}

type keyHolder struct {
	id        string
	createdAt time.Time
}

func (im *importer) knownKeys(ctx context.Context) (map[string]keyHolder, error) {
	var keys []string
	for i, row := range im.report.Licenses {
		if row.Error == nil {
			keys = append(keys, im.Licenses[i].Key())
		}
	}
	// While a consumer is moving in, the statistics say that it has few licenses, so the planner thinks that
	// any index would do. Asking for an order that only the index of keys gives makes it use that index.
	rows, _ := im.tx.Query(ctx, `SELECT l.* FROM unnest($2::text[]) asked, LATERAL (
			SELECT key, id, created_at FROM licenses WHERE consumer_id = $1 AND key BETWEEN asked AND asked ORDER BY key LIMIT 1) l`, im.consumerID, keys)
	known := make(map[string]keyHolder, len(keys))
	var key string
	var holder keyHolder
	_, err := pgx.ForEachRow(rows, []any{&key, &holder.id, &holder.createdAt}, func() error {
		known[key] = holder
		return nil
	})
	return known, err
}
