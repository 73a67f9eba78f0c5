package license

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// This file works out what a license's payments add up to. The result depends on the set of payments and
// their states, and not on the order in which they were reported.

// Ledger is the payments of one license. Each has a Purchase.
type Ledger []PaymentRecord

// Grant is the part of a license that payments decide.
type Grant struct {
	// Plan is an id, as in Purchase.
	Plan  string `json:"plan,omitzero"`
	Name  string `json:"name,omitzero"`
	Email string `json:"email,omitzero"`
	// Seats is the license's own limit, or nil to follow the plan.
	Seats      *int `json:"seats,omitzero"`
	Expiry     Term `json:"expiry"`
	Updates    Term `json:"updates"`
	BillingDay int  `json:"billing_day,omitzero"`
	// Trial marks a license that had no paid time before its payments.
	Trial bool `json:"trial,omitzero"`
	// Unpaid is set if no payment stands, and the license is therefore suspended.
	Unpaid bool `json:"-"`
}

// Term is how long a license, or its updates, last.
type Term struct {
	// Until is nil if the term has no end.
	Until *time.Time `json:"until,omitzero"`
	// Waits is the period that a first activation starts. Until then counts from the payment instead.
	Waits Period `json:"waits,omitzero"`
}

// Grant returns what the payments add up to. The ledger must not be empty.
func (ledger Ledger) Grant() Grant {
	g := ledger.total()
	if !ledger.waitsForActivation() {
		g.Expiry.Waits = ""
		g.Updates.Waits = ""
	}
	return g
}

func (ledger Ledger) total() Grant {
	before := ledger.before()
	if standing := ledger.where(func(r PaymentRecord) bool { return r.State.Stands() }); len(standing) > 0 {
		return ledger.sum(standing)
	}
	// What a license had before its payments is not refunded with them, unless they only paid for that.
	if before != nil && !before.Trial && ledger.sum(ledger).exceeds(*before) {
		return *before
	}
	// If the vendor reinstates the license, it has the least that was paid for.
	g := ledger.sum(Ledger{slices.MinFunc(ledger, comparePayments)})
	g.Unpaid = true
	return g
}

func (g Grant) exceeds(before Grant) bool {
	return compareEnds(g.Expiry.Until, before.Expiry.Until) > 0 ||
		(g.Updates.Until != nil && compareEnds(g.Updates.Until, before.Updates.Until) > 0) ||
		(before.Plan != "" && g.Plan != before.Plan)
}

// before returns what the license had before its first payment, or nil if a payment issued it.
func (ledger Ledger) before() *Grant {
	for _, r := range ledger {
		if r.Purchase.Before != nil {
			return r.Purchase.Before
		}
	}
	return nil
}

func (ledger Ledger) where(keep func(PaymentRecord) bool) Ledger {
	return slices.DeleteFunc(slices.Clone(ledger), func(r PaymentRecord) bool { return !keep(r) })
}

// sum returns what some of the ledger's payments give, together with what the license had before them.
func (ledger Ledger) sum(counted Ledger) Grant {
	before := ledger.before()
	counted, replaced := counted.withoutReplaced()
	// held is the time that the license has apart from its payments.
	held := before
	if before != nil && (before.Trial || (replaced && before.Expiry.Until != nil)) {
		held = nil
	}

	stacked := counted.stack(held, func(g Grant) Term { return g.Expiry }, func(p *Purchase) Period { return p.Duration })
	expiryOf := func(r PaymentRecord) *time.Time {
		if r.Purchase.isPerpetual() {
			return nil
		}
		return cmp.Or(r.Purchase.PaidUntil, stacked.Until)
	}
	slices.SortFunc(counted, func(a, b PaymentRecord) int {
		return cmp.Or(compareEnds(expiryOf(b), expiryOf(a)), comparePayments(b, a))
	})
	latest := counted[0].Purchase

	g := Grant{Plan: latest.Plan, Email: latest.Email, Expiry: Term{Until: expiryOf(counted[0])}}
	for _, r := range counted {
		g.Name = cmp.Or(g.Name, r.Purchase.Name)
	}
	g.Name = cmp.Or(g.Name, g.Email)
	if latest.Quantity > 1 {
		g.Seats = latest.Seats
	}
	limitsUpdates := latest.Updates != ""
	if before != nil {
		g.Name = before.Name
		g.Email = cmp.Or(before.Email, g.Email)
	}
	if held != nil {
		if latest.Quantity == 1 && held.Seats != nil && (latest.Seats == nil || *held.Seats > *latest.Seats) {
			g.Seats = held.Seats
		}
		if compareEnds(held.Expiry.Until, g.Expiry.Until) > 0 {
			g.Expiry.Until = held.Expiry.Until
			limitsUpdates = held.Updates.Until != nil
			if held.Plan != "" {
				g.Plan = held.Plan
				g.Seats = held.Seats
			}
		}
	}
	if limitsUpdates {
		g.Updates = counted.updates(held)
	}
	if g.Expiry.Until != nil {
		g.Expiry.Waits = stacked.Waits
	}
	return g
}

// withoutReplaced leaves out the payments that a later one replaces, and reports whether one does.
func (ledger Ledger) withoutReplaced() (Ledger, bool) {
	var since *time.Time
	for _, r := range ledger {
		if r.Purchase.ReplacesEarlier && compareTimes(r.Purchase.PaidAt, since) > 0 {
			since = r.Purchase.PaidAt
		}
	}
	return ledger.where(func(r PaymentRecord) bool { return compareTimes(r.Purchase.PaidAt, since) >= 0 }), since != nil
}

// isPerpetual reports whether the purchase buys a license without an expiry. On a plan that limits only
// updates, PaidUntil is the end of the updates.
func (p *Purchase) isPerpetual() bool {
	return p.Duration == "" && (p.PaidUntil == nil || (p.Updates != "" && !p.Trial))
}

// updatesPeriod is how long the purchase covers new releases, if it has no PaidUntil.
func (p *Purchase) updatesPeriod() Period { return cmp.Or(p.Updates, p.Duration) }

// updates returns the term of the updates, for a license that has one.
func (ledger Ledger) updates(held *Grant) Term {
	heldUpdates := func(g Grant) Term { return cmp.Or(g.Updates, g.Expiry) }
	if held != nil && heldUpdates(*held).Until == nil {
		return Term{}
	}
	term := ledger.stack(held, heldUpdates, (*Purchase).updatesPeriod)
	for _, r := range ledger {
		if compareTimes(r.Purchase.PaidUntil, term.Until) > 0 {
			term.Until = r.Purchase.PaidUntil
		}
	}
	return term
}

// stack adds up the periods of the payments that have no PaidUntil, on top of the term that is held. As in a
// renewal, a period starts where the last one ends, unless that had lapsed when the payment was made.
func (ledger Ledger) stack(held *Grant, termOf func(Grant) Term, periodOf func(*Purchase) Period) Term {
	paidAt := func(r PaymentRecord) time.Time { return *cmp.Or(r.Purchase.PaidAt, r.ReceivedAt) }
	undated := ledger.where(func(r PaymentRecord) bool { return r.Purchase.PaidUntil == nil && periodOf(r.Purchase) != "" })
	slices.SortFunc(undated, func(a, b PaymentRecord) int { return paidAt(a).Compare(paidAt(b)) })

	// An unbroken run of periods is counted from its start, so that a short month does not move its day.
	var term Term
	var start time.Time
	var billingDay int
	var run Period
	if held != nil && termOf(*held).Until != nil {
		term = termOf(*held)
		start = *term.Until
		billingDay = License{Terms: &Terms{BillingDay: held.BillingDay}}.billingDayOf(start)
	}
	for _, r := range undated {
		if term.Until == nil || !r.Purchase.Grace.After(*term.Until).After(paidAt(r)) {
			start = paidAt(r)
			billingDay = start.UTC().Day()
			run = ""
		}
		run = run.plus(periodOf(r.Purchase))
		term.Until = new(run.afterOnDay(start, billingDay))
		term.Waits = term.Waits.plus(periodOf(r.Purchase))
	}
	return term
}

// waitsForActivation reports whether nothing but a first activation could have started the license's terms.
func (ledger Ledger) waitsForActivation() bool {
	if before := ledger.before(); before != nil && !before.Trial && cmp.Or(before.Expiry.Waits, before.Updates.Waits) == "" {
		return false
	}
	return !slices.ContainsFunc(ledger, func(r PaymentRecord) bool {
		return r.Purchase.PaidUntil != nil || r.Purchase.Starts != AtFirstActivation
	})
}

// comparePayments orders payments by what they say of themselves, and never by their arrival. Of two ids, the
// longer is the later, so that "10" follows "9".
func comparePayments(a, b PaymentRecord) int {
	return cmp.Or(
		compareTimes(a.Purchase.PaidUntil, b.Purchase.PaidUntil),
		compareTimes(a.Purchase.PaidAt, b.Purchase.PaidAt),
		cmp.Compare(len(a.ID), len(b.ID)),
		strings.Compare(a.ID, b.ID),
	)
}

// compareTimes takes nil for the earliest time.
func compareTimes(a, b *time.Time) int {
	var earliest time.Time
	return cmp.Or(a, &earliest).Compare(*cmp.Or(b, &earliest))
}

// compareEnds takes nil for no end, which is the latest.
func compareEnds(a, b *time.Time) int {
	never := lastMoment.Add(day)
	return cmp.Or(a, &never).Compare(*cmp.Or(b, &never))
}
