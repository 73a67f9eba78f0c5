package dashboard_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"keyward/internal/testkit/apptest"
)

func TestALicensesPageShowsItsPayments(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	s := stocked(t, c)
	s.Post("/api/plans", `{"code": "solo", "name": "Solo", "max_activations": 1}`).Is(t, http.StatusCreated)
	paid := apptest.Data[struct {
		License apptest.License `json:"license"`
	}](t, s.Post("/api/payments", `{"id": "<pay-1>", "reference": "sub-1", "plan": "solo", "email": "ann@example.com",
		"paid_until": "2050-01-31T00:00:00Z", "quantity": 2}`))
	v := signedInWith(t, c, s.Token)
	path := s.base + "/licenses/" + paid.License.ID

	shown := v.get(t, path)
	for _, want := range []string{"<pay-1>", "solo × 2", "2050-01-31 00:00:00 UTC", "A subscription is expected to renew"} {
		assert.Contains(t, shown.text("#payments"), want)
	}
	s.Post("/api/payments/%3Cpay-1%3E/refund", "").Is(t, http.StatusOK)
	shown = v.get(t, path)
	assert.Contains(t, shown.text("#payments"), "No payment stands, so the license is suspended")
	assert.Contains(t, shown.text("main"), "A payment for ann@example.com was refunded")
}
