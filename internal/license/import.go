package license

import (
	"cmp"
	"context"
	"slices"
	"time"

	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/idempotency"
)

// Archive moves a consumer's licenses in and out in bulk.
type Archive interface {
	// Import stores the batch in one transaction. The report that it is given has the rows
	// that failed their checks, and Import fills in the outcomes of the others.
	Import(ctx context.Context, req idempotency.Request, b Batch, report Report) (Report, error)
	// ExportHistory visits the history in parts of up to HistoryPerRow entries.
	ExportHistory(ctx context.Context, visit func(History) error) error
}

// Batch is one import.
type Batch struct {
	Plans    []ImportedPlan
	Licenses []Imported
	// DryRun checks everything, and stores nothing.
	DryRun bool
	// Update applies the rows that differ from a stored license or plan. Revive imports the rows whose keys
	// were rotated or deleted. Unless they are set, both are left out of stored idempotency fingerprints.
	Update bool `json:",omitzero"`
	Revive bool `json:",omitzero"`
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

// Amendment returns the change that the row makes to a stored plan. The code only names the plan, so the
// plan keeps its own spelling.
func (p ImportedPlan) Amendment() PlanChange {
	c := p.PlanChange
	c.Code = field.Optional[string]{}
	return c
}

// RowOutcome is what became of a row. In a dry run, it is what would become of the row.
type RowOutcome string

// The outcomes.
const (
	RowCreated  RowOutcome = "created"
	RowExisting RowOutcome = "existing"
	// RowDiffers is a row that gives other values than the stored license or plan, which stays as it is.
	RowDiffers RowOutcome = "differs"
	// RowUpdated is a row that differed, and that Batch.Update applied.
	RowUpdated RowOutcome = "updated"
	// RowSkipped is a row whose key was rotated or deleted.
	RowSkipped RowOutcome = "skipped"
	RowFailed  RowOutcome = "failed"
)

// Retirement is the way in which a key went out of use.
type Retirement string

// The retirements.
const (
	KeyRotated Retirement = "rotated"
	KeyDeleted Retirement = "deleted"
)

// Row is the report on one row. The JSON names are those of the API, and a stored format.
type Row struct {
	Outcome RowOutcome `json:"outcome"`
	// ID is that of the stored license or plan. For a rotated key, it is the license that had the key.
	ID string `json:"id,omitzero"`
	// Fields names what differs, or what was updated.
	Fields []string `json:"fields,omitzero"`
	// Reason says why the row was skipped.
	Reason Retirement `json:"reason,omitzero"`
	// Preview is set in a dry run, for a license that would be created or updated.
	Preview *RowPreview  `json:"preview,omitzero"`
	Error   *fault.Error `json:"error,omitzero"`
}

// RowPreview is a license as an import would store it. The JSON names are those of the API.
type RowPreview struct {
	Name string `json:"name"`
	// KeyEnd is the last characters of the key.
	KeyEnd string `json:"key_end"`
	Status Status `json:"status"`
	// Plan is a code, or empty for no plan.
	Plan string `json:"plan,omitzero"`
	// The license never expires if ExpiresAt is nil and WaitingTerm is empty.
	ExpiresAt *time.Time `json:"expires_at"`
	// WaitingTerm is the period that the first activation starts.
	WaitingTerm Period `json:"waiting_term,omitzero"`
	// MaxActivations is the limit that holds, which may be the plan's. It is nil if there is none.
	MaxActivations *int `json:"max_activations"`
}

// NewRowPreview returns the preview of a license.
func NewRowPreview(l License, now time.Time) *RowPreview {
	t := l.Terms
	return &RowPreview{
		Name:           l.Name,
		KeyEnd:         KeyEnd(l.Key),
		Status:         t.StatusAt(now),
		Plan:           t.Follows().Code,
		ExpiresAt:      t.ExpiresAt,
		WaitingTerm:    t.Waiting().Duration,
		MaxActivations: t.SeatLimit(),
	}
}

// FailedRow reports a fault.
func FailedRow(err error) Row { return Row{Outcome: RowFailed, Error: fault.From(err)} }

// Tally counts rows by outcome.
type Tally struct {
	Created  int `json:"created"`
	Existing int `json:"existing"`
	Differs  int `json:"differs"`
	Updated  int `json:"updated"`
	Skipped  int `json:"skipped"`
	Failed   int `json:"failed"`
}

// Add counts a row.
func (t *Tally) Add(r Row) {
	switch r.Outcome {
	case RowCreated:
		t.Created++
	case RowExisting:
		t.Existing++
	case RowDiffers:
		t.Differs++
	case RowUpdated:
		t.Updated++
	case RowSkipped:
		t.Skipped++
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

// Import adds the plans and licenses that are missing, and changes stored ones only if b.Update is set. A bad
// row fails without affecting the others.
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
