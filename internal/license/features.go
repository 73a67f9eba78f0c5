package license

import (
	"context"
	"slices"

	"keyward/internal/fault"
	"keyward/internal/field/cursor"
	"keyward/internal/idempotency"
)

// Features is what a Provider has besides the methods that every Provider has. A Service refuses whatever
// is missing here as UnsupportedByProvider, so a Provider is never given something that it would ignore.
type Features struct {
	// Fields are the fields that a write may set, under the API's names. The tags need not be listed.
	Fields []string
	// Fixed are the fields that only a create may set, though the built-in provider can change them.
	Fixed []string
	// NeedsPlan is set if every license must be on a plan.
	NeedsPlan bool
	// Filters are the filters of a list, under the API's names. The search and the filters on tags need not
	// be listed.
	Filters []string

	// Each of these is nil if the provider does not offer it.
	Suspender Suspender
	Renewer   Renewer
	Plans     PlanReader
	Seats     SeatReader
	Exporter  Exporter
	Authority Authority
}

// Suspender suspends and reinstates licenses.
type Suspender interface {
	// SetSuspended puts the reason, if there is one, in the audit trail.
	SetSuspended(ctx context.Context, req idempotency.Request, ref string, suspended bool, reason string) (Receipt, error)
}

// Renewer extends licenses.
type Renewer interface {
	Renew(ctx context.Context, req idempotency.Request, ref string, r Renewal) (Receipt, error)
}

// PlanReader reads the plans of one account. A ref is a plan's id or its code.
type PlanReader interface {
	// Plans returns the newest first.
	Plans(ctx context.Context, after cursor.Cursor, limit int) (cursor.Page[Plan], error)
	Plan(ctx context.Context, ref string) (Plan, error)
}

// SeatReader lists a license's seats.
type SeatReader interface {
	// Activations returns the seats in use, newest first.
	Activations(ctx context.Context, ref string, after cursor.Cursor, limit int) (cursor.Page[Activation], error)
}

// Exporter gives out more than a list of licenses holds.
type Exporter interface {
	// Export visits the plans and then the licenses. It holds no connection during a visit.
	Export(ctx context.Context, plan func(PlanRecord) error, record func(Record) error) error
}

// Has reports whether the provider's licenses have a field.
func (f Features) Has(field string) bool { return isTag(field) || slices.Contains(f.Fields, field) }

// CanChange reports whether an update may set a field.
func (f Features) CanChange(field string) bool {
	return f.Has(field) && !slices.Contains(f.Fixed, field)
}

// CanFilter reports whether a list can be narrowed by a filter.
func (f Features) CanFilter(filter string) bool { return slices.Contains(f.Filters, filter) }

const notOffered = "is not offered by this consumer's provider"

// Unsupported refuses something that the consumer's provider does not offer, such as "renewing".
func Unsupported(what string) error {
	return fault.New(fault.UnsupportedByProvider, "%s %s", what, notOffered)
}

// checkCreate refuses the fields that the provider would not keep.
func (f Features) checkCreate(in Input) error {
	return f.missingFields(in).As(fault.UnsupportedByProvider)
}

// checkUpdate refuses the fields that the provider would not keep, or cannot change.
func (f Features) checkUpdate(in Input) error {
	faults := f.missingFields(in)
	for _, name := range in.fields() {
		faults.AddIf(slices.Contains(f.Fixed, name), name, "cannot be changed at this consumer's provider")
	}
	return faults.As(fault.UnsupportedByProvider)
}

func (f Features) missingFields(in Input) fault.Fields {
	faults := fault.Fields{}
	for _, name := range in.fields() {
		faults.AddIf(!f.Has(name), name, notOffered)
	}
	faults.AddIf(in.Domain.Set && !f.Has("domains"), "domain", notOffered)
	return faults
}

// checkFilters refuses the filters that the provider cannot apply.
func (f Features) checkFilters(q Query) error {
	faults := fault.Fields{}
	for _, name := range q.filters() {
		faults.AddIf(!f.CanFilter(name), name, notOffered)
	}
	return faults.As(fault.UnsupportedByProvider)
}
