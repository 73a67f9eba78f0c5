package stripe

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
)

// A subscription's events prove no payment. They only say whether it renews, and fill in a truncated invoice.

// sameChange is how far apart Stripe may date an invoice and the change of its subscription.
const sameChange = time.Minute

// applySubscription stores what the event says, unless a later event has come. Of two events in one second, a
// cancellation wins, because a needless reminder does less harm than a missing one.
func (v vendor) applySubscription(ctx context.Context, e Event) error {
	_, err := v.db.Exec(ctx, `
		INSERT INTO stripe_subscriptions AS s (consumer_id, id, as_of, renews, items) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (consumer_id, id) DO UPDATE SET as_of = $3, renews = $4, items = $5 WHERE ($3, NOT $4) >= (s.as_of, NOT s.renews)`,
		v.id, e.ObjectID, e.At, e.Subscription.Renews, append([]line{}, e.Subscription.Items...))
	if err != nil {
		return err
	}
	return v.passOnRenews(ctx, e.ObjectID)
}

// passOnRenews tells the subscription's payments whether it renews. It reads the answer again afterwards, because
// another replica may have passed on a newer one in between.
func (v vendor) passOnRenews(ctx context.Context, subscriptionID string) error {
	var told *bool
	for {
		var renews bool
		err := v.db.QueryRow(ctx, `SELECT renews FROM stripe_subscriptions WHERE consumer_id = $1 AND id = $2`, v.id, subscriptionID).Scan(&renews)
		switch {
		case errors.Is(err, pgx.ErrNoRows):
			return nil
		case err != nil, told != nil && *told == renews:
			return err
		}
		if _, err := v.licenses.SetRenews(ctx, v.request(), subscriptionID, renews); err != nil {
			return err
		}
		told = &renews
	}
}

// itemsBilled returns the subscription's items for the period in which the invoice was made. It returns none if
// the subscription's newest event is from before the invoice, or about a later period.
func (v vendor) itemsBilled(ctx context.Context, o Order) ([]line, error) {
	var items []line
	err := v.db.QueryRow(ctx, `SELECT items FROM stripe_subscriptions WHERE consumer_id = $1 AND id = $2 AND as_of >= $3`,
		v.id, o.Subscription, o.PaidAt.Add(-sameChange)).Scan(&items)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil
	}
	made := o.PaidAt.Add(sameChange)
	return where(items, func(item line) bool { return !item.Start.After(made) && item.End.After(made) }), err
}
