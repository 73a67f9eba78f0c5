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
	Expiry     Term `json:"expiry,omitzero"`
	Updates    Term `json:"updates,omitzero"`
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
	if standing := ledger.standing(); len(standing) > 0 {
		return standing.sum(before)
	}
	// What a license had before its payments is not refunded with them, unless they only paid for that.
	if before != nil && !before.Trial && ledger.sum(before).exceeds(*before) {
		return *before
	}
	// If the vendor reinstates the license, it has the least that was paid for.
	g := Ledger{slices.MinFunc(ledger, comparePayments)}.sum(before)
	g.Unpaid = true
	return g
}

// standing returns the payments whose money the vendor has. A payment from credit falls once all the
// payments that it may have drawn on have fallen.
func (ledger Ledger) standing() Ledger {
	return ledger.where(func(r PaymentRecord) bool {
		if !r.State.Stands() || !r.Purchase.FromCredit {
			return r.State.Stands()
		}
		sources := ledger.where(func(source PaymentRecord) bool {
			bought := source.Purchase
			return !bought.FromCredit && compareTimes(bought.PaidAt, r.Purchase.PaidAt) <= 0 && compareEnds(bought.PaidUntil, r.Purchase.PaidAt) > 0
		})
		return len(sources) == 0 || slices.ContainsFunc(sources, func(source PaymentRecord) bool { return source.State.Stands() })
	})
}

// exceeds reports whether g has more time than before, or another plan.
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

// sum returns what payments give, on top of what the license had before them. That may be nil.
func (ledger Ledger) sum(before *Grant) Grant {
	// held is the paid time that the license has apart from its payments.
	held := before
	if before != nil && (before.Trial || (before.Expiry.Until != nil && ledger.replacedBefore() != nil)) {
		held = nil
	}
	counted := ledger.withoutReplaced()
	expiry := counted.sortByExpiry(held)
	latest := counted[0].Purchase

	g := Grant{Plan: latest.Plan, Expiry: expiry, Seats: latest.seatsOver(held)}
	g.Name, g.Email = counted.customer(before)
	limitsUpdates := latest.Updates != ""
	if held != nil && compareEnds(held.Expiry.Until, expiry.Until) > 0 {
		// The payments are for time that the license already had, so they do not change its plan.
		g.Expiry.Until = held.Expiry.Until
		limitsUpdates = held.Updates.Until != nil
		if held.Plan != "" {
			g.Plan = held.Plan
			g.Seats = held.Seats
		}
	}
	if g.Expiry.Until == nil {
		g.Expiry.Waits = ""
	}
	if limitsUpdates {
		g.Updates = counted.updates(held)
	}
	return g
}

// replacedBefore returns the time of the last payment that replaces earlier ones, or nil if none does.
func (ledger Ledger) replacedBefore() (since *time.Time) {
	for _, r := range ledger {
		if r.Purchase.ReplacesEarlier && compareTimes(r.Purchase.PaidAt, since) > 0 {
			since = r.Purchase.PaidAt
		}
	}
	return since
}

// withoutReplaced leaves out the payments that a later one replaces. A trial ends with the next real payment.
func (ledger Ledger) withoutReplaced() Ledger {
	since := ledger.replacedBefore()
	current := ledger.where(func(r PaymentRecord) bool { return compareTimes(r.Purchase.PaidAt, since) >= 0 })
	return current.where(func(r PaymentRecord) bool {
		return !r.Purchase.Trial || !slices.ContainsFunc(current, func(later PaymentRecord) bool {
			return !later.Purchase.Trial && compareTimes(later.Purchase.PaidAt, r.Purchase.PaidAt) >= 0
		})
	})
}

// sortByExpiry puts the payment first that lasts the longest, and returns its term.
func (ledger Ledger) sortByExpiry(held *Grant) Term {
	stacked := ledger.stack(held, func(g Grant) Term { return g.Expiry }, func(p *Purchase) Period { return p.Duration })
	expiryOf := func(r PaymentRecord) *time.Time {
		if r.Purchase.isPerpetual() {
			return nil
		}
		return cmp.Or(r.Purchase.PaidUntil, stacked.Until)
	}
	slices.SortFunc(ledger, func(a, b PaymentRecord) int {
		return cmp.Or(compareEnds(expiryOf(b), expiryOf(a)), comparePayments(b, a))
	})
	return Term{Until: expiryOf(ledger[0]), Waits: stacked.Waits}
}

// customer returns the first name and address in the ledger. A license keeps those that it had before its
// payments, unless it was a trial, whose address nobody has verified.
func (ledger Ledger) customer(before *Grant) (name, email string) {
	if before != nil && !before.Trial {
		name = before.Name
		email = before.Email
	}
	for _, r := range ledger {
		name = cmp.Or(name, r.Purchase.Name)
		email = cmp.Or(email, r.Purchase.Email)
	}
	return cmp.Or(name, email), email
}

// seatsOver returns the license's own limit, or nil to follow the plan. A higher limit that is held stays.
func (p *Purchase) seatsOver(held *Grant) *int {
	switch {
	case held != nil && held.Seats != nil && (p.Seats == nil || *held.Seats > *p.Seats):
		return held.Seats
	case p.Quantity > 1:
		return p.Seats
	}
	return nil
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
