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
	// Import adds what is missing in one transaction, and returns report with an
	// outcome for each row that had none.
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

// ImportedPlan is a plan from elsewhere.
type ImportedPlan struct {
	PlanChange
	CreatedAt time.Time
	// Fault is set if the row could not be read.
	Fault *fault.Error
}

// Plan returns the plan to store.
func (p ImportedPlan) Plan(now time.Time) Plan { return p.make(cmp.Or(p.CreatedAt, now)) }

// RowOutcome is what became of a row, or in a dry run would have.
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

// Report has a Row for each of a Batch, in its order. The JSON names are those of the API, and a stored format.
type Report struct {
	DryRun bool `json:"dry_run"`
	// Tally is that of the licenses.
	Tally
	Plans    []Row `json:"plans"`
	Licenses []Row `json:"licenses"`
}

// Import adds the plans and licenses that are missing, and changes none that is there.
// A row that is at fault fails alone.
func (s Service) Import(ctx context.Context, req idempotency.Request, b Batch) (idempotency.Outcome[Report], error) {
	report := Report{DryRun: b.DryRun, Plans: make([]Row, len(b.Plans)), Licenses: make([]Row, len(b.Licenses))}
	for i := range b.Plans {
		p, faults := &b.Plans[i], fault.Fields{}
		if p.PlanChange = p.forCreate(faults); p.Fault != nil {
			report.Plans[i] = FailedRow(p.Fault)
		} else if err := faults.Err(); err != nil {
			report.Plans[i] = FailedRow(err)
		}
	}
	for i := range b.Licenses {
		if err := b.Licenses[i].check(); err != nil {
			report.Licenses[i] = FailedRow(err)
		}
	}
	failTwins(b.Licenses, report.Licenses)
	faults := fault.Fields{}
	faults.AddIf(len(b.Licenses)+len(b.Plans) == 0, "licenses", "must have a row")
	if b.DryRun {
		req.Key = "" // which stays free for the import itself
	}
	return asAuthority(ctx, s, req, write("import", "", b), faults, func(a Authority, req idempotency.Request) (Report, error) {
		return a.Import(ctx, req, b, report)
	})
}

// failTwins fails all the rows of a key if they disagree: nothing says which is right.
func failTwins(licenses []Imported, rows []Row) {
	places := map[string][]int{}
	for i, l := range licenses {
		if key := l.Key(); key != "" && !l.Continued {
			places[key] = append(places[key], i)
		}
	}
	for _, twins := range places {
		if slices.ContainsFunc(twins[1:], func(i int) bool { return version(licenses[i]) != version(licenses[twins[0]]) }) {
			for _, i := range twins {
				rows[i] = FailedRow(fault.Invalid("key", "is given more than once, with different values"))
			}
		}
	}
}
