package stripe

import (
	"slices"
	"strings"
	"time"
)

// This file finds, among the lines of a subscription's invoice, the one that says what was bought.

func where(lines []line, keep func(line) bool) []line {
	return slices.DeleteFunc(slices.Clone(lines), func(l line) bool { return !keep(l) })
}

// latest returns the lines that share the latest time.
func latest(lines []line, timeOf func(line) time.Time) []line {
	if len(lines) == 0 {
		return nil
	}
	last := slices.MaxFunc(lines, func(a, b line) int { return timeOf(a).Compare(timeOf(b)) })
	return where(lines, func(l line) bool { return timeOf(l).Equal(timeOf(last)) })
}

// candidates returns the lines that bill a whole period. Prorations beside those settle the period before. An
// invoice that has only prorations is for a change that was billed at once, and the debits that are still in force count.
func (o Order) candidates() []line {
	debits := where(o.Lines, func(l line) bool { return !l.Credit })
	whole := where(debits, func(l line) bool { return !l.Proration })
	if len(whole) > 0 || o.Truncated {
		return whole
	}
	return where(debits, func(l line) bool { return !slices.ContainsFunc(o.Lines, l.yieldsTo) })
}

// yieldsTo reports whether another proration shows that l is not what the subscription has now. Either a later
// change credits it, or it has no amount beside a charge, and so is the credit for a free price.
func (l line) yieldsTo(other line) bool {
	if other.Credit {
		return other.Price == l.Price && other.Start.After(l.Start)
	}
	return l.Free && !other.Free && other.Start.Equal(l.Start)
}

// mayBeCredit reports whether the event leaves open which way a proration goes.
func (l line) mayBeCredit() bool { return l.Proration && l.Amount == nil }

// paidFromCredit reports whether the invoice's credits for unused time cover all that it charges.
func (o Order) paidFromCredit() bool {
	var net int64
	for _, l := range o.Lines {
		if l.Amount == nil {
			return false
		}
		net += *l.Amount
	}
	return !o.Truncated && net <= 0 && slices.ContainsFunc(o.Lines, func(l line) bool { return l.Proration })
}

// creditsBeyond reports whether the invoice gives back time after the given end, as when a yearly subscription
// becomes monthly.
func (o Order) creditsBeyond(end time.Time) bool {
	return slices.ContainsFunc(o.Lines, func(l line) bool { return l.Credit && l.End.After(end) })
}

func pricesOf(lines []line) (prices []string) {
	for _, l := range lines {
		if !slices.Contains(prices, l.Price) {
			prices = append(prices, l.Price)
		}
	}
	return prices
}

// allAmong reports whether the price of each line is that of an item.
func allAmong(lines, items []line) bool {
	prices := pricesOf(items)
	return !slices.ContainsFunc(lines, func(l line) bool { return !slices.Contains(prices, l.Price) })
}

// Prices returns the prices that the order may be for. A one-off order has none.
func (o Order) Prices() []string { return pricesOf(o.candidates()) }

// choose returns the line of the price that the license follows. plans has the plan of each known price, and
// chosen is the id of the plan that the vendor has picked by hand, or "".
func choose(lines []line, plans map[string]string, chosen string) (line, error) {
	known := where(lines, func(l line) bool { return plans[l.Price] != "" && (chosen == "" || plans[l.Price] == chosen) })
	if len(known) == 0 && chosen == "" {
		return line{}, unusable("no plan has the price %s; if it buys a license, add it to a plan's Stripe prices, "+
			"and if it is an add-on, dismiss the event", strings.Join(pricesOf(lines), " or "))
	}
	if len(known) == 0 {
		known = lines
	}
	if known[0].Proration {
		known = latest(known, func(l line) time.Time { return l.Start })
	}
	// Usage is billed for the period that has just ended, so it loses to a fee for the next.
	known = latest(known, func(l line) time.Time { return l.End })
	prices := pricesOf(known)
	if len(prices) > 1 && chosen == "" {
		return line{}, unusable("plans have the prices %s, and a subscription has one license; leave only one of them in a plan", strings.Join(prices, " and "))
	}
	// A graduated price has a line for each tier.
	tiers := where(known, func(l line) bool { return l.Price == prices[0] })
	sum := tiers[0]
	if sum.mayBeCredit() {
		return tiers[len(tiers)-1], nil
	}
	for _, tier := range tiers[1:] {
		sum.Quantity += tier.Quantity
		sum.Free = sum.Free && tier.Free
	}
	return sum, nil
}
