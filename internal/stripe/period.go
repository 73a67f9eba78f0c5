package stripe

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"keyward/internal/license"
)

var (
	errOnlyAddOns = errors.New("the invoice bills only add-ons")
	errCutShort   = unusable("Stripe left out some of the invoice's lines, and Keyward has no event of the subscription from when the invoice was made; " +
		"if none comes, apply it with its plan, paid_until and quantity")
	errNoAmounts = unusable("the invoice's lines have no amounts to tell the old price from the new, and Keyward has no event of the subscription " +
		"from when the invoice was made; if none comes, apply it with the new plan and quantity")
	errNoEnd = unusable("the invoice does not say until when it pays; apply it with paid_until")
)

// withPeriod completes the payment of a subscription's invoice. What the vendor has given in m comes first.
func (v vendor) withPeriod(ctx context.Context, p license.Payment, o Order, m Mend) (license.Payment, error) {
	bought, plan, err := v.lineBought(ctx, o, m)
	if err != nil {
		return p, err
	}
	p.Plan = plan
	p.PaidUntil = cmp.Or(m.PaidUntil, &bought.End)
	if p.PaidUntil.IsZero() {
		return p, errNoEnd
	}
	p.Quantity = cmp.Or(m.Quantity, new(max(bought.Quantity, 1)))
	p.Trial = bought.Free && !bought.Proration
	p.ReplacesEarlier = o.creditsBeyond(*p.PaidUntil)
	p.FromCredit = o.paidFromCredit()
	return p, nil
}

// lineBought returns the line that the license follows, and its plan. If the invoice's own lines do not settle
// that, the subscription's items do.
func (v vendor) lineBought(ctx context.Context, o Order, m Mend) (line, string, error) {
	lines := o.candidates()
	items, err := v.itemsBilled(ctx, o)
	if err != nil {
		return line{}, "", err
	}
	plans, err := v.licenses.PlansByStripePrice(ctx, pricesOf(slices.Concat(lines, items)))
	if err != nil {
		return line{}, "", err
	}
	inPlan := func(l line) bool { return plans[l.Price] != "" }
	known := where(lines, inPlan)
	cutShort := len(known) == 0 && (o.Truncated || len(lines) == 0)
	noAmounts := len(lines) > 1 && len(known) > 0 && slices.ContainsFunc(lines, line.mayBeCredit)
	switch {
	case (cutShort || noAmounts) && len(items) > 0:
		lines = items
	case cutShort && m.Plan != "" && m.PaidUntil != nil:
		return line{}, m.Plan, nil
	case cutShort:
		return line{}, "", errCutShort
	case noAmounts && m.Plan == "":
		return line{}, "", errNoAmounts
	case len(known) == 0 && m.Plan == "" && slices.ContainsFunc(items, inPlan) && allAmong(lines, items):
		return line{}, "", errOnlyAddOns
	}
	bought, err := choose(lines, plans, m.Plan)
	return bought, cmp.Or(m.Plan, plans[bought.Price]), err
}
