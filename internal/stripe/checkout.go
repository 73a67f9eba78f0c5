package stripe

import (
	"cmp"
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
)

var errAwaitsInvoice = unusable("this Checkout waits for the invoice.paid of its invoice, which has the quantity; if none comes, apply it with its plan and quantity")

// joinCheckout makes one order of a Checkout and its invoice, whichever comes first. The invoice decides, and the
// Checkout supplies what the invoice lacks. The one that cannot be used alone is kept, and the other finds it there.
func (v vendor) joinCheckout(ctx context.Context, o Order, m Mend) (Order, error) {
	if !o.AwaitsInvoice && cmp.Or(m.Plan, o.Plan) != "" {
		return o, nil
	}
	var other Order
	err := v.db.QueryRow(ctx, `
		SELECT event->'order' FROM stripe_kept_events WHERE consumer_id = $1 AND reference = $2 AND (type = 'invoice.paid') = $3
		ORDER BY id LIMIT 1`, v.id, o.Reference, o.AwaitsInvoice).Scan(&other)
	switch {
	case errors.Is(err, pgx.ErrNoRows) && o.AwaitsInvoice && m == Mend{}:
		return o, errAwaitsInvoice
	case errors.Is(err, pgx.ErrNoRows):
		return o, nil
	case err != nil:
		return o, err
	case o.AwaitsInvoice:
		return other.filledFrom(o), nil
	}
	return o.filledFrom(other), nil
}

func (o Order) filledFrom(checkout Order) Order {
	o.Plan = cmp.Or(o.Plan, checkout.Plan)
	o.Name = cmp.Or(o.Name, checkout.Name)
	if !o.HasEmail() {
		o.Email = checkout.Email
	}
	return o
}
