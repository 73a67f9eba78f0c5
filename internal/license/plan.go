package license

import (
	"context"
	"time"

	"keyward/internal/fault"
	"keyward/internal/field/cursor"
	"keyward/internal/idempotency"
)

// PlanIDPrefix starts every plan's id and no code, so one path segment can be either.
const PlanIDPrefix = "pln_"

// ErrNoSuchPlan is also the answer for a plan of another consumer.
var ErrNoSuchPlan = fault.New(fault.NotFound, "there is no such plan")

// ErrUnknownPlan is the fault of a license that names no plan of its consumer.
var ErrUnknownPlan = fault.Invalid("plan", "is not the id or code of one of your plans")

var errNoPlans = Unsupported("reading plans")

// Start is the moment from which a plan's periods count.
type Start string

// The starts.
const (
	AtIssue           Start = "issue"
	AtFirstActivation Start = "first_activation"
)

// SeatBy is what tells one seat from another.
type SeatBy string

// The kinds of seat.
const (
	ByFingerprint SeatBy = "fingerprint"
	ByDomain      SeatBy = "domain"
)

// DefaultCertificateLife bounds how long a suspension can go unnoticed by software that is offline.
const DefaultCertificateLife Period = "P30D"

// Plan is a way of selling. Duration, Starts, Grace and Updates are copied to a license when it joins the
// plan. A change to any other field applies at once to all licenses on the plan. The JSON names are a
// stored format.
type Plan struct {
	ID      string `json:"id"`
	Code    string `json:"code"`
	Name    string `json:"name"`
	Product string `json:"product,omitzero"`

	Duration Period `json:"duration,omitzero"`
	Starts   Start  `json:"starts"`
	Grace    Period `json:"grace,omitzero"`
	Updates  Period `json:"updates,omitzero"`

	Entitlements    Entitlements `json:"entitlements"`
	MaxActivations  *int         `json:"max_activations,omitzero"`
	SeatLease       Period       `json:"seat_lease,omitzero"`
	SeatBy          SeatBy       `json:"seat_by"`
	FreeHosts       []string     `json:"free_hosts"`
	Meters          Meters       `json:"meters"`
	Trial           bool         `json:"trial"`
	CertificateLife Period       `json:"certificate_life"`
	SelfService     bool         `json:"self_service,omitzero"`
	// StripePrices are the ids of the prices whose subscriptions get this plan. No other plan has any of them.
	StripePrices []string `json:"stripe_prices,omitempty"`

	CreatedAt time.Time `json:"created_at"`
}

// noPlan is what a license without a plan follows.
var noPlan = Plan{Starts: AtIssue, SeatBy: ByFingerprint, CertificateLife: DefaultCertificateLife}

// Cursor returns the plan's position in a list.
func (p Plan) Cursor() cursor.Cursor { return cursor.At(p.CreatedAt, p.ID) }

// Version changes whenever the plan does.
func (p Plan) Version() string { return version(p) }

// Changes names the fields in which p differs from old.
func (p Plan) Changes(old Plan) []string { return differences(old, p) }

// PlanWriter keeps the plans of one consumer. A ref is a plan's id or its code.
type PlanWriter interface {
	PlansByStripePrice(ctx context.Context, prices []string) (map[string]string, error)
	CreatePlan(ctx context.Context, req idempotency.Request, p Plan) (Plan, error)
	UpdatePlan(ctx context.Context, req idempotency.Request, ref string, c PlanChange) (Plan, error)
	// DeletePlan also succeeds when the plan is already gone.
	DeletePlan(ctx context.Context, req idempotency.Request, ref string) (Receipt, error)
}

// Plans returns a page of the consumer's plans.
func (s Service) Plans(ctx context.Context, after cursor.Cursor, limit int) (cursor.Page[Plan], error) {
	plans := s.Features().Plans
	if plans == nil {
		return cursor.Page[Plan]{}, errNoPlans
	}
	return plans.Plans(ctx, after, limit)
}

// Plan returns the plan with the given id or code.
func (s Service) Plan(ctx context.Context, ref string) (Plan, error) {
	plans := s.Features().Plans
	if plans == nil {
		return Plan{}, errNoPlans
	}
	return plans.Plan(ctx, ref)
}

// CreatePlan adds a plan.
func (s Service) CreatePlan(ctx context.Context, req idempotency.Request, c PlanChange) (idempotency.Outcome[Plan], error) {
	faults := fault.Fields{}
	c = c.forCreate(faults)
	c.Entitlements.Value.checkStrings(faults)
	return asAuthority(ctx, s, req, write("create plan", "", c), faults, func(a Authority, req idempotency.Request) (Plan, error) {
		return a.CreatePlan(ctx, req, c.newPlan(time.Now()))
	})
}

// UpdatePlan replaces the fields that were sent.
func (s Service) UpdatePlan(ctx context.Context, req idempotency.Request, ref string, c PlanChange) (idempotency.Outcome[Plan], error) {
	faults := fault.Fields{}
	c = c.check(faults)
	c.Entitlements.Value.checkStrings(faults)
	faults.AddIf(len(differences(PlanChange{}, c)) == 0, "body", "must have a field to change")
	return asAuthority(ctx, s, req, write("update plan", ref, c), faults, func(a Authority, req idempotency.Request) (Plan, error) {
		return a.UpdatePlan(ctx, req, ref, c)
	})
}

// DeletePlan removes a plan that no license is on, if it exists.
func (s Service) DeletePlan(ctx context.Context, req idempotency.Request, ref string) (Outcome, error) {
	return asAuthority(ctx, s, req, write("delete plan", ref, ""), nil, func(a Authority, req idempotency.Request) (Receipt, error) {
		return a.DeletePlan(ctx, req, ref)
	})
}
