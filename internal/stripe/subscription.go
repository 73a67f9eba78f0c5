package stripe

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
)

// A subscription's events prove no payment. They only say whether it renews, and fill in what an invoice
// leaves open.

const (
	// sameChange is how far apart Stripe may date an invoice and the change of its subscription.
	sameChange = time.Minute
	// maxChanges is for how many of a subscription's latest changes its items are stored.
	maxChanges = 100
)

// applySubscription stores whether the subscription renews, unless a later event has come. Of two events in one
// second, a cancellation wins, because a needless reminder does less harm than a missing one.
func (v vendor) applySubscription(ctx context.Context, e Event) error {
	if err := v.storeItems(ctx, e); err != nil {
		return err
	}
	_, err := v.db.Exec(ctx, `
		INSERT INTO stripe_subscriptions AS s (consumer_id, id, as_of, renews) VALUES ($1, $2, $3, $4)
		ON CONFLICT (consumer_id, id) DO UPDATE SET as_of = $3, renews = $4 WHERE ($3, NOT $4) >= (s.as_of, NOT s.renews)`,
		v.id, e.ObjectID, e.At, e.Subscription.Renews)
	if err != nil {
		return err
	}
	return v.passOnRenews(ctx, e.ObjectID)
}

// passOnRenews tells the subscription's license whether it renews. It reads the answer again afterwards, because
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

// storeItems adds to the subscription's changes, and drops the oldest. Stripe does not say which of two events in
// one second came first, so their text decides, and not their arrival.
func (v vendor) storeItems(ctx context.Context, e Event) error {
	_, err := v.db.Exec(ctx, `
		WITH dropped AS (
			DELETE FROM stripe_subscription_items WHERE consumer_id = $1 AND subscription_id = $2 AND as_of IN (
				SELECT as_of FROM stripe_subscription_items WHERE consumer_id = $1 AND subscription_id = $2 AND as_of <> $3
				ORDER BY as_of DESC OFFSET $5))
		INSERT INTO stripe_subscription_items AS s (consumer_id, subscription_id, as_of, items) VALUES ($1, $2, $3, $4)
		ON CONFLICT (consumer_id, subscription_id, as_of) DO UPDATE SET items = excluded.items WHERE excluded.items::text > s.items::text`,
		v.id, e.ObjectID, e.At, append([]line{}, e.Subscription.Items...), maxChanges-1)
	return err
}

// itemsBilled returns the subscription's items as of the change that made the invoice, or none if the event of
// that change has not come. An earlier event may be out of date, and a later one may show what is not paid for.
func (v vendor) itemsBilled(ctx context.Context, o Order) ([]line, error) {
	made := o.PaidAt.Add(sameChange)
	rows, _ := v.db.Query(ctx, `
		SELECT items FROM stripe_subscription_items WHERE consumer_id = $1 AND subscription_id = $2 AND as_of BETWEEN $3 AND $4
		ORDER BY abs(extract(epoch FROM as_of - $5::timestamptz)), as_of`, v.id, o.Subscription, o.PaidAt.Add(-sameChange), made, o.PaidAt)
	changes, err := pgx.CollectRows(rows, pgx.RowTo[[]line])
	for _, items := range changes {
		if current := where(items, func(item line) bool { return !item.Start.After(made) && item.End.After(made) }); len(current) > 0 {
			return current, nil
		}
	}
	return nil, err
}
