package license

import (
	"cmp"
	"context"
	"slices"
	"time"

	"keyward/internal/fault"
	"keyward/internal/idempotency"
)

// Archive moves a consumer's licenses in and out in bulk.
type Archive interface {
	// Import adds the missing plans and licenses in one transaction. The report that it is given has the rows
	// that failed their checks, and Import fills in the outcomes of the others.
	Import(ctx context.Context, req idempotency.Request, b Batch, report Report) (Report, error)
	// Export visits the plans and then the licenses, oldest first. It holds no connection during a visit.
	Export(ctx context.Context, plan func(Plan) error, record func(Record) error) error
}

// Batch is one import.
type Batch struct {
	Plans    []ImportedPlan
	Licenses []Imported
	// DryRun checks everything, and stores nothing.
	DryRun bool
}

// ImportedPlan is a plan in an import.
type ImportedPlan struct {
	PlanChange
	CreatedAt time.Time
	// Fault is set if the row could not be read.
	Fault *fault.Error
}

// check normalises the plan in place.
func (p *ImportedPlan) check() error {
	faults := fault.Fields{}
	p.PlanChange = p.forCreate(faults)
	if p.Fault != nil {
		return p.Fault
	}
	return faults.Err()
}

// Plan returns the plan to store.
func (p ImportedPlan) Plan(now time.Time) Plan { return p.newPlan(cmp.Or(p.CreatedAt, now)) }

// RowOutcome is what became of a row. In a dry run, it is what would become of the row.
type RowOutcome string

// The outcomes.
const (
	RowCreated  RowOutcome = "created"
	RowExisting RowOutcome = "existing"
	RowFailed   RowOutcome = "failed"
)

// Row is the report on one row. The JSON names are those of the API, and a stored format.
type Row struct {
	Outcome RowOutcome   `json:"outcome"`
	ID      string       `json:"id,omitzero"`
	Error   *fault.Error `json:"error,omitzero"`
}

// FailedRow reports a fault.
func FailedRow(err error) Row { return Row{Outcome: RowFailed, Error: fault.From(err)} }

// Tally counts rows by outcome.
type Tally struct {
	Created  int `json:"created"`
	Existing int `json:"existing"`
	Failed   int `json:"failed"`
}

// Add counts a row.
func (t *Tally) Add(r Row) {
	switch r.Outcome {
	case RowCreated:
		t.Created++
	case RowExisting:
		t.Existing++
	case RowFailed:
		t.Failed++
	}
}

// Report has a Row for each row of a Batch, in the same order. The JSON names are those of the API, and a
// stored format.
type Report struct {
	DryRun bool `json:"dry_run"`
	// Tally counts the licenses, and not the plans.
	Tally
	Plans    []Row `json:"plans"`
	Licenses []Row `json:"licenses"`
}

// Import adds the plans and licenses that are missing, and leaves existing ones unchanged. A bad row fails
// without affecting the others.
func (s Service) Import(ctx context.Context, req idempotency.Request, b Batch) (idempotency.Outcome[Report], error) {
	report := Report{DryRun: b.DryRun, Plans: make([]Row, len(b.Plans)), Licenses: make([]Row, len(b.Licenses))}
	for i := range b.Plans {
		if err := b.Plans[i].check(); err != nil {
			report.Plans[i] = FailedRow(err)
		}
	}
	for i := range b.Licenses {
		if err := b.Licenses[i].check(); err != nil {
			report.Licenses[i] = FailedRow(err)
		}
	}
	failConflictingRows(b.Licenses, report.Licenses)
	faults := fault.Fields{}
	faults.AddIf(len(b.Licenses)+len(b.Plans) == 0, "licenses", "must have a row")
	if b.DryRun {
		req.Key = "" // A dry run must not use up the idempotency key of the real import.
	}
	return asAuthority(ctx, s, req, write("import", "", b), faults, func(a Authority, req idempotency.Request) (Report, error) {
		return a.Import(ctx, req, b, report)
	})
}

// failConflictingRows fails all the rows of a key if they disagree, because nothing says which row is right.
func failConflictingRows(licenses []Imported, rows []Row) {
	indexesByKey := map[string][]int{}
	for i, l := range licenses {
		if key := l.Key(); key != "" && !l.Continued {
			indexesByKey[key] = append(indexesByKey[key], i)
		}
	}
	for _, indexes := range indexesByKey {
		differsFromFirst := func(i int) bool { return version(licenses[i]) != version(licenses[indexes[0]]) }
		if !slices.ContainsFunc(indexes[1:], differsFromFirst) {
			continue
		}
		for _, i := range indexes {
			rows[i] = FailedRow(fault.Invalid("key", "is given more than once, with different values"))
		}
	}
}
