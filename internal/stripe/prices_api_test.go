package stripe_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"keyward/internal/license"
	"keyward/internal/stripe"
	"keyward/internal/testkit/apptest"
	"keyward/internal/web/wire"
)

func TestAPriceBelongsToOnePlan(t *testing.T) {
	t.Parallel()
	s := newShop(t, apptest.Start(t))
	for price, cause := range map[string]string{"price_pro": "belongs to another plan", "prod_1": "id of a product", "a b": "id of a price"} {
		prices := `"stripe_prices": ["price_free", "` + price + `"]`
		assert.Contains(t, s.Patch("/api/plans/basic", "{"+prices+"}").Fails(t, 422, "validation_failed").Detail, cause)
		assert.Contains(t, s.Post("/api/plans", `{"code": "new", "name": "New", `+prices+"}").Fails(t, 422, "validation_failed").Detail, cause)
	}
	s.Delete("/api/plans/pro").Is(t, 204)
	moved := apptest.Data[wire.Plan](t, s.Patch("/api/plans/forever", `{"stripe_prices": [" price_pro ", "price_pro", "price_free"]}`))
	assert.Equal(t, []string{"price_pro", "price_free"}, moved.StripePrices)
}

func TestAnImportMovesPricesAndFailsOnlyARowThatTakesOne(t *testing.T) {
	t.Parallel()
	s := newShop(t, apptest.Start(t))
	for _, path := range []string{"/api/imports?update=true&dry_run=true", "/api/imports?update=true"} {
		var outcomes []license.RowOutcome
		for _, row := range apptest.Data[license.Report](t, s.Post(path, `{"plans": [
			{"code": "pro", "name": "Plan", "stripe_prices": []},
			{"code": "team", "name": "Team", "stripe_prices": ["price_pro"]},
			{"code": "late", "name": "Late", "stripe_prices": ["price_pro"]},
			{"code": "forever", "name": "Plan", "stripe_prices": ["price_basic"]}]}`)).Plans {
			outcomes = append(outcomes, row.Outcome)
		}
		assert.Equal(t, []license.RowOutcome{license.RowUpdated, license.RowCreated, license.RowFailed, license.RowFailed}, outcomes, path)
	}
	assert.Contains(t, string(s.Get("/api/export").Is(t, 200).Body), `"stripe_prices":["price_pro"]`)
	s.expect(t, stripe.Applied, s.invoice("sub_1", "price_pro"))
	assert.Equal(t, 1, s.cluster.Count(t, "licenses JOIN plans p ON p.id = plan_id WHERE code = 'team'"))
}
