package license

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"keyward/internal/fault"
	"keyward/internal/field"
)

const maxStripePrices = 100

// checkStripePrices returns the ids without repeats. It asks for no prefix, because an old price can have
// any id.
func checkStripePrices(typed []string, faults fault.Fields) (prices []string) {
	if len(typed) > maxStripePrices {
		faults.Add("stripe_prices", fmt.Sprintf("must have at most %d entries", maxStripePrices))
		return nil
	}
	for i, price := range typed {
		price = field.Trim(price)
		switch {
		case price == "" || len(price) > field.MaxName || !field.Visible(price):
			faults.Add("stripe_prices", fmt.Sprintf("entry %d must be the id of a price, such as price_1Mo9aB", i+1))
		case strings.HasPrefix(price, "prod_"):
			faults.Add("stripe_prices", fmt.Sprintf("entry %d is the id of a product; give the ids of its prices, which start with price_", i+1))
		case !slices.Contains(prices, price):
			prices = append(prices, price)
		}
	}
	return prices
}

// PlansByStripePrice returns the id of the plan that names each price. It leaves out a price that no plan names.
func (s Service) PlansByStripePrice(ctx context.Context, prices []string) (map[string]string, error) {
	a, err := s.authority()
	if err != nil {
		return nil, err
	}
	return a.PlansByStripePrice(ctx, prices)
}
