package license

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/field/cursor"
)

// PaymentRecord is what is known about a payment's id. The JSON names here and in the types below are a
// stored format, and those of an export.
type PaymentRecord struct {
	ID    string       `json:"id"`
	State PaymentState `json:"state"`
	// SameAs is the payment for which this id is another name.
	SameAs string `json:"same_as,omitzero"`
	// ReceivedAt is nil until the payment itself arrives. So far, only its state is known.
	ReceivedAt *time.Time `json:"received_at,omitzero"`
	Reference  string     `json:"reference,omitzero"`
	Renews     bool       `json:"renews,omitzero"`
	// Purchase is nil unless the payment has a license.
	Purchase *Purchase `json:"purchase,omitzero"`
}

// Cursor returns the position of a payment that has arrived.
func (r PaymentRecord) Cursor() cursor.Cursor { return cursor.At(*r.ReceivedAt, r.ID) }

// Purchase is what a payment bought. It has the plan's terms as they were then, so that a later change to the
// plan does not change what was paid for.
type Purchase struct {
	Email           string     `json:"email"`
	Name            string     `json:"name,omitzero"`
	PaidUntil       *time.Time `json:"paid_until,omitzero"`
	PaidAt          *time.Time `json:"paid_at,omitzero"`
	Quantity        int        `json:"quantity"`
	Trial           bool       `json:"trial,omitzero"`
	ReplacesEarlier bool       `json:"replaces_earlier,omitzero"`
	FromCredit      bool       `json:"from_credit,omitzero"`

	// Plan is the plan's id. In an export it is the plan's present code, unless the plan was deleted.
	Plan     string `json:"plan,omitzero"`
	PlanCode string `json:"plan_code"`
	Duration Period `json:"duration,omitzero"`
	Updates  Period `json:"updates,omitzero"`
	Grace    Period `json:"grace,omitzero"`
	Starts   Start  `json:"starts"`
	// Seats is the plan's limit times the quantity, or nil if the plan has no limit.
	Seats *int `json:"seats,omitzero"`

	// Before is set in the first payment for a license that no payment issued, such as an imported one.
	Before *Grant `json:"before,omitzero"`
	// ByHand has the plan, the seats and the later dates that the vendor had given the license when this payment
	// arrived. A refund of this payment leaves those.
	ByHand Grant `json:"by_hand,omitzero"`
}

// Receive returns the record of a checked payment that arrives now. The known record may hold a refund that
// came first.
func (p Payment) Receive(known PaymentRecord, plan Plan, now time.Time) PaymentRecord {
	known.ReceivedAt = &now
	known.Reference = p.Reference
	known.Renews = *p.Renews
	known.Purchase = &Purchase{
		Email:           p.Email,
		Name:            p.Name,
		PaidUntil:       p.PaidUntil,
		PaidAt:          p.PaidAt,
		Quantity:        *p.Quantity,
		Trial:           p.Trial,
		ReplacesEarlier: p.ReplacesEarlier,
		FromCredit:      p.FromCredit,
		Plan:            plan.ID,
		PlanCode:        plan.Code,
		Duration:        plan.Duration,
		Updates:         plan.Updates,
		Grace:           plan.Grace,
		Starts:          plan.Starts,
	}
	if limit := plan.MaxActivations; limit != nil {
		known.Purchase.Seats = new(min(*limit**p.Quantity, math.MaxInt32))
	}
	return known
}

// Repeats reports whether p buys the same as the payment that has arrived under its id. planID is the id of the
// plan that p names now, or empty. The customer's name and address may have changed since.
func (p Payment) Repeats(r PaymentRecord, planID string) bool {
	bought := r.Purchase
	if bought == nil {
		return p.Reference == r.Reference
	}
	samePlan := cmp.Or(planID, p.Plan) == bought.Plan || strings.EqualFold(p.Plan, bought.PlanCode)
	return p.Reference == r.Reference && samePlan && sameTime(p.PaidUntil, bought.PaidUntil) && *p.Quantity == bought.Quantity
}

// ExportedPayment is a payment in an export.
type ExportedPayment struct {
	PaymentRecord
	// LicenseKey is empty if the payment has no license.
	LicenseKey string `json:"license_key,omitzero"`
}

// PlanRefs returns the fields in which the payment names a plan, so that an export and an import can translate them.
func (p ExportedPayment) PlanRefs() []*string {
	if p.Purchase == nil {
		return nil
	}
	refs := []*string{&p.Purchase.Plan}
	for _, g := range p.Purchase.grants() {
		refs = append(refs, &g.Plan)
	}
	return refs
}

func (p *Purchase) grants() []*Grant {
	if p.Before == nil {
		return []*Grant{&p.ByHand}
	}
	return []*Grant{&p.ByHand, p.Before}
}

// check refuses what no export holds, because a Ledger trusts its payments.
func (p ExportedPayment) check() error {
	faults := fault.Fields{}
	text := func(name, value string) {
		faults.AddIf(optional(field.Name, name, value, faults) != value, name, "must not have spaces around it")
	}
	text("id", required(field.Name, "id", p.ID, faults))
	text("same_as", p.SameAs)
	text("reference", p.Reference)
	faults.AddIf(!slices.Contains(paymentStates, p.State), "state", "must be paid, disputed, dispute_won or refunded")
	faults.AddIf((p.Purchase == nil) != (p.LicenseKey == ""), "license_key", "goes together with purchase")
	bought := p.Purchase
	if bought == nil {
		return faults.Err()
	}
	faults.AddIf(p.ReceivedAt == nil, "received_at", "is required with a purchase")
	faults.AddIf(!couldBeKey(p.LicenseKey), "license_key", "is not a license key")
	faults.AddIf((bought.ReplacesEarlier || bought.FromCredit) && bought.PaidAt == nil, "paid_at", "is required with replaces_earlier or from_credit")
	checkSeatLimit(bought.Seats, faults)
	periods := []*Period{&bought.Duration, &bought.Updates, &bought.Grace}
	texts := []string{bought.Name, bought.Email, bought.Plan, bought.PlanCode, string(bought.Starts)}
	for _, g := range bought.grants() {
		checkSeatLimit(g.Seats, faults)
		faults.AddIf(g.BillingDay < 0 || g.BillingDay > 31, "billing_day", "must be from 1 to 31")
		periods = append(periods, &g.Expiry.Waits, &g.Updates.Waits)
		texts = append(texts, g.Name, g.Email, g.Plan)
	}
	for _, period := range periods {
		checkPeriod(period, "purchase", 0, maxPeriod, faults)
	}
	for _, value := range texts {
		text("purchase", value)
	}
	return faults.Err()
}
