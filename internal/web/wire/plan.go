package wire

import (
	"time"

	"keyward/internal/license"
)

// Plan is a plan as the API and an export show it.
type Plan struct {
	ID              string               `json:"id"`
	Code            string               `json:"code"`
	Name            string               `json:"name"`
	Product         *string              `json:"product"`
	Duration        *license.Period      `json:"duration"`
	Starts          license.Start        `json:"starts"`
	Grace           *license.Period      `json:"grace"`
	Updates         *license.Period      `json:"updates"`
	Entitlements    license.Entitlements `json:"entitlements"`
	MaxActivations  *int                 `json:"max_activations"`
	SeatLease       *license.Period      `json:"seat_lease"`
	SeatBy          license.SeatBy       `json:"seat_by"`
	FreeHosts       []string             `json:"free_hosts"`
	Meters          license.Meters       `json:"meters"`
	Trial           bool                 `json:"trial"`
	CertificateLife license.Period       `json:"certificate_life"`
	SelfService     bool                 `json:"self_service"`
	StripePrices    []string             `json:"stripe_prices"`
	CreatedAt       time.Time            `json:"created_at"`
}

// NewPlan shows a plan.
func NewPlan(p license.Plan) Plan {
	return Plan{
		ID:              p.ID,
		Code:            p.Code,
		Name:            p.Name,
		Product:         OrNull(p.Product),
		Duration:        OrNull(p.Duration),
		Starts:          p.Starts,
		Grace:           OrNull(p.Grace),
		Updates:         OrNull(p.Updates),
		Entitlements:    p.Entitlements,
		MaxActivations:  p.MaxActivations,
		SeatLease:       OrNull(p.SeatLease),
		SeatBy:          p.SeatBy,
		FreeHosts:       p.FreeHosts,
		Meters:          p.Meters,
		Trial:           p.Trial,
		CertificateLife: p.CertificateLife,
		SelfService:     p.SelfService,
		StripePrices:    p.StripePrices,
		CreatedAt:       p.CreatedAt,
	}
}

// OutsidePlan is an outside provider's plan as the API shows it. It has only what Keyward reads from the
// provider.
type OutsidePlan struct {
	ID             string          `json:"id"`
	Code           string          `json:"code"`
	Name           string          `json:"name"`
	Duration       *license.Period `json:"duration"`
	Starts         license.Start   `json:"starts"`
	MaxActivations *int            `json:"max_activations"`
	CreatedAt      time.Time       `json:"created_at"`
}

// NewOutsidePlan shows an outside provider's plan.
func NewOutsidePlan(p license.Plan) OutsidePlan {
	return OutsidePlan{
		ID:             p.ID,
		Code:           p.Code,
		Name:           p.Name,
		Duration:       OrNull(p.Duration),
		Starts:         p.Starts,
		MaxActivations: p.MaxActivations,
		CreatedAt:      p.CreatedAt,
	}
}
