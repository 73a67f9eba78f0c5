package local

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"keyward/internal/fault"
	"keyward/internal/license"
	"keyward/internal/platform/postgres"
)

func priceTaken(price string) error {
	return fault.Invalid("stripe_prices", fmt.Sprintf("has %s, which belongs to another plan", price))
}

// PlansByStripePrice implements license.PlanWriter.
func (p Provider) PlansByStripePrice(ctx context.Context, prices []string) (map[string]string, error) {
	return p.priceOwners(ctx, p.db, prices)
}

func (p Provider) priceOwners(ctx context.Context, db postgres.Querier, prices []string) (map[string]string, error) {
	owners := map[string]string{}
	if len(prices) == 0 {
		return owners, nil
	}
	var price, planID string
	rows, _ := db.Query(ctx, `SELECT price, plan_id FROM stripe_prices WHERE consumer_id = $1 AND price = ANY($2)`, p.consumerID, prices)
	_, err := pgx.ForEachRow(rows, []any{&price, &planID}, func() error {
		owners[price] = planID
		return nil
	})
	return owners, err
}

// claimPrices gives the plans the Stripe prices that they name, or fails if another plan has one of them.
func (p Provider) claimPrices(ctx context.Context, tx pgx.Tx, plans ...license.Plan) error {
	var prices, planIDs []string
	for _, plan := range plans {
		prices = append(prices, plan.StripePrices...)
		planIDs = append(planIDs, slices.Repeat([]string{plan.ID}, len(plan.StripePrices))...)
	}
	if len(prices) == 0 {
		return nil
	}
	rows, _ := tx.Query(ctx, `
		WITH claimed AS (
			INSERT INTO stripe_prices (consumer_id, price, plan_id) SELECT $1, * FROM unnest($2::text[], $3::text[]) ORDER BY 2
			ON CONFLICT DO NOTHING RETURNING price)
		SELECT unnest($2::text[]) EXCEPT SELECT price FROM claimed`, p.consumerID, prices, planIDs)
	taken, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if len(taken) > 0 {
		return priceTaken(taken[0])
	}
	return err
}

// replacePrices is claimPrices for a plan that has changed.
func (p Provider) replacePrices(ctx context.Context, tx pgx.Tx, old, plan license.Plan) error {
	if slices.Equal(old.StripePrices, plan.StripePrices) {
		return nil
	}
	if _, err := tx.Exec(ctx, `DELETE FROM stripe_prices WHERE plan_id = $1`, plan.ID); err != nil {
		return err
	}
	return p.claimPrices(ctx, tx, plan)
}

// importedPrices follows which plan has each price while an import goes through its rows, so that a row with
// another plan's price fails by itself. It maps a price to a plan's id.
type importedPrices map[string]string

func (im *importer) readPrices(ctx context.Context) (importedPrices, error) {
	var prices []string
	for i, plan := range im.Batch.Plans {
		if im.report.Plans[i].Error == nil {
			prices = append(prices, plan.StripePrices.Value...)
		}
	}
	return im.priceOwners(ctx, im.tx, prices)
}

// assign gives a plan its prices, in place of those that it had.
func (owners importedPrices) assign(plan license.Plan) error {
	for _, price := range plan.StripePrices {
		if owner, ok := owners[price]; ok && owner != plan.ID {
			return priceTaken(price)
		}
	}
	maps.DeleteFunc(owners, func(_, owner string) bool { return owner == plan.ID })
	for _, price := range plan.StripePrices {
		owners[price] = plan.ID
	}
	return nil
}
