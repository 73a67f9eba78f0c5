package license

import (
	"cmp"
	"slices"
	"time"

	"keyward/internal/field"
)

// This file brings a license in step with its payments. Only what has changed in their Grant is changed in the
// license, so whatever the vendor has set by hand stays.

// Settlement is a change to a license's payments: one has arrived, or has changed its state.
type Settlement struct {
	// Payment is the payment as it is to be stored.
	Payment  PaymentRecord
	from, to Grant
	// arrives is set for a new payment, and isLatest if no other payment of the license comes after it.
	arrives, isLatest bool
}

// Issue returns the license that a first payment issues.
func (r PaymentRecord) Issue(plan *Plan, now time.Time) License {
	g := Ledger{r}.Grant()
	l := Change{Name: field.Some(g.Name), Terms: TermsChange{Reference: field.Some(r.Reference), Email: field.Some(g.Email)}}.Issue(plan, now)
	t := l.Terms
	t.MaxActivations = g.Seats
	t.setTerms(g.Expiry.unstarted(), g.Updates.unstarted())
	t.BillingDay = 0
	t.Renews = &r.Renews
	if g.Unpaid {
		t.Status = Suspended
		t.Unpaid = true
	}
	return l
}

// Add returns the settlement of a payment that arrives for the license l, whose ledger may be empty.
func (ledger Ledger) Add(r PaymentRecord, l License, now time.Time) Settlement {
	r.Purchase = new(*r.Purchase)
	var from Grant
	if len(ledger) == 0 {
		from = grantOf(l, now)
		r.Purchase.Before = &from
	} else {
		from = ledger.Grant()
		r.Purchase.ByHand = setByHand(l.Terms, from)
	}
	return Settlement{Payment: r, from: from, to: append(slices.Clone(ledger), r).Grant(), arrives: true, isLatest: ledger.EndsWith(r)}
}

// EndsWith reports whether no payment in the ledger comes after r. The latest payment says whether the
// subscription goes on.
func (ledger Ledger) EndsWith(r PaymentRecord) bool {
	return !slices.ContainsFunc(ledger, func(other PaymentRecord) bool { return comparePayments(other, r) > 0 })
}

// setByHand returns what the terms have that the payments did not give them.
func setByHand(t *Terms, paid Grant) (own Grant) {
	if t.Follows().ID != paid.Plan {
		own.Plan = t.Follows().ID
	}
	if !sameLimit(t.MaxActivations, paid.Seats) {
		own.Seats = t.MaxActivations
	}
	if compareEnds(t.ExpiresAt, paid.Expiry.Until) > 0 {
		own.Expiry.Until = t.ExpiresAt
	}
	if compareEnds(t.UpdatesUntil, paid.Updates.Until) > 0 {
		own.Updates.Until = t.UpdatesUntil
	}
	return own
}

// Replace returns the settlement of a payment in the ledger whose state has changed.
func (ledger Ledger) Replace(r PaymentRecord) Settlement {
	others := ledger.where(func(other PaymentRecord) bool { return other.ID != r.ID })
	return Settlement{Payment: r, from: ledger.Grant(), to: append(others, r).Grant()}
}

// grantOf returns what a license has that no payment gave it.
func grantOf(l License, now time.Time) Grant {
	t := l.Terms
	started := l.Start(now).Terms
	g := Grant{
		Plan:       t.Follows().ID,
		Name:       l.Name,
		Email:      t.Email,
		Seats:      t.MaxActivations,
		Expiry:     Term{Until: started.ExpiresAt, Waits: t.Waiting().Duration},
		Updates:    Term{Until: started.UpdatesUntil, Waits: t.Waiting().Updates},
		BillingDay: l.BillingDay(),
		Trial:      t.isTrial(),
	}
	// As in a change of plan, a limit that only repeats the plan's is not the license's own.
	if sameLimit(g.Seats, t.Follows().MaxActivations) {
		g.Seats = nil
	}
	return g
}

// restored returns what the vendor had set by hand before a payment that has now fallen.
func (s Settlement) restored() Grant {
	if s.Payment.State.Stands() {
		return Grant{}
	}
	return s.Payment.Purchase.ByHand
}

// NewPlan returns the id of the plan that the license moves to, or "" if it stays on its plan.
func (s Settlement) NewPlan() string {
	if s.to.Plan == s.from.Plan {
		return ""
	}
	return cmp.Or(s.restored().Plan, s.to.Plan)
}

// IsFirstPaid reports whether the license was a trial or unpaid, and is now paid for. Its customer may not have
// been mailed the key yet.
func (s Settlement) IsFirstPaid() bool { return (s.from.Trial || s.from.Unpaid) && !s.to.Unpaid }

// Apply returns the license after the settlement. The plan is the one that NewPlan names. It is nil if there is
// none, or if that plan has been deleted.
func (s Settlement) Apply(l License, plan *Plan, now time.Time) License {
	old := l
	t := new(*l.Terms)
	l.Terms = t
	s.movePlan(t, plan)
	if l.Name == s.from.Name {
		l.Name = s.to.Name
	}
	if t.Email == s.from.Email {
		t.Email = s.to.Email
	}
	if s.isLatest {
		t.Renews = &s.Payment.Renews
	}
	s.moveSeats(t)
	s.moveTerms(t, now)
	if date := t.billedUntil(); date != nil && !sameTime(date, old.Terms.billedUntil()) {
		t.BillingDay = old.billingDayOf(*date)
	}
	switch {
	case s.to.Unpaid && !s.from.Unpaid && t.Status != Suspended:
		t.Status = Suspended
		t.Unpaid = true
	case !s.to.Unpaid && t.Unpaid:
		t.Status = Active
		t.Unpaid = false
	}
	return l
}

// movePlan follows a change of plan. A license that had no plan before its payments leaves theirs when they
// are all refunded. A refund does not undo a plan that the vendor has chosen since its payment.
func (s Settlement) movePlan(t *Terms, plan *Plan) {
	leaves := s.to.Plan == "" && s.from.Plan != "" && t.Follows().ID == s.from.Plan
	chosenSince := !s.arrives && !s.Payment.State.Stands() && t.Follows().ID != s.from.Plan
	if (plan == nil && !leaves) || chosenSince {
		return
	}
	ownGrace := t.Grace != t.Follows().Grace
	if leaves {
		t.Plan = nil
	} else {
		t.join(plan)
	}
	if !ownGrace {
		t.Grace = t.Follows().Grace
	}
}

// moveSeats follows a change of quantity. A limit that the vendor has set, by a number or by a plan, is only
// ever raised.
func (s Settlement) moveSeats(t *Terms) {
	if t.UnlimitedActivations || sameLimit(s.from.Seats, s.to.Seats) {
		return
	}
	byHand := t.MaxActivations
	if sameLimit(byHand, s.from.Seats) {
		byHand = s.restored().Seats
	}
	paid := s.to.Seats
	if plan := t.Follows(); paid != nil && plan.ID != s.to.Plan && (plan.MaxActivations == nil || *plan.MaxActivations > *paid) {
		paid = nil
	}
	t.MaxActivations = paid
	if byHand != nil && (paid == nil || *byHand > *paid) {
		t.MaxActivations = byHand
	}
}

func sameLimit(a, b *int) bool { return a == b || (a != nil && b != nil && *a == *b) }

func (s Settlement) moveTerms(t *Terms, now time.Time) {
	bought := s.Payment.Purchase
	expiry := termMove{from: s.from.Expiry, to: s.to.Expiry, keeps: bought.ByHand.Expiry.Until, arrives: s.arrives}
	updates := termMove{from: s.from.Updates, to: s.to.Updates, keeps: bought.ByHand.Updates.Until, arrives: s.arrives}
	if bought.PaidUntil == nil {
		expiry.period = bought.Duration
		updates.period = bought.updatesPeriod()
	}
	waiting := t.Waiting()
	t.setTerms(
		expiry.apply(Term{Until: t.ExpiresAt, Waits: waiting.Duration}, now),
		updates.apply(Term{Until: t.UpdatesUntil, Waits: waiting.Updates}, now),
	)
}

func (t *Terms) setTerms(expiry, updates Term) {
	t.ExpiresAt = expiry.Until
	t.UpdatesUntil = updates.Until
	t.wait(Unstarted{Duration: expiry.Waits, Updates: updates.Waits})
}

// unstarted returns the term as a license holds it before its first activation: a period or a date, never both.
func (t Term) unstarted() Term {
	if t.Waits != "" {
		return Term{Waits: t.Waits}
	}
	return t
}

// termMove is the change that one payment makes to a term of the Grant.
type termMove struct {
	from, to Term
	// period is what the payment adds, if it has no PaidUntil.
	period Period
	// keeps is the date that the license had by the vendor's hand when the payment arrived.
	keeps *time.Time
	// arrives is unset if only the state of the payment changes.
	arrives bool
}

// apply makes the change to the term that the license really has.
func (m termMove) apply(actual Term, now time.Time) Term {
	if actual.Waits != "" {
		return m.to.unstarted()
	}
	date, from, to := actual.Until, m.from.Until, m.to.Until
	switch compareEnds(to, from) {
	case +1:
		return Term{Until: m.extend(date, now)}
	case -1:
		return Term{Until: m.shorten(date)}
	}
	return actual
}

// extend never shortens the date. A period is added to the time that the license has, wherever that came from.
func (m termMove) extend(date *time.Time, now time.Time) *time.Time {
	switch {
	case date == nil, m.to.Until == nil:
		return nil
	case !m.arrives && date.After(*m.from.Until) && !sameTime(date, m.keeps):
		// A dispute was won, which gives back what shorten took.
		return new(m.to.Until.Add(date.Sub(*m.from.Until)))
	case m.period == "", sameTime(date, m.from.Until):
		return atLeast(date, *m.to.Until)
	}
	return m.period.termFrom(*atLeast(date, now))
}

// shorten takes away the time that is no longer paid for, and leaves what the vendor has added.
func (m termMove) shorten(date *time.Time) *time.Time {
	from, shorter := m.from.Until, m.to.Until
	switch {
	case sameTime(date, from):
	case date == nil, from == nil:
		return date
	case date.After(*from):
		shorter = new(shorter.Add(date.Sub(*from)))
	}
	shorter = atLeast(shorter, *cmp.Or(m.keeps, shorter))
	if compareEnds(date, shorter) < 0 {
		return date
	}
	return shorter
}
