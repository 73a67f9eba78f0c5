package wire

import (
	"time"

	"keyward/internal/license"
)

// Plan is a plan.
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
	CreatedAt       time.Time            `json:"created_at"`
}

// NewPlan shows a plan.
func NewPlan(p license.Plan) Plan {
	return Plan{
		p.ID, p.Code, p.Name, OrNull(p.Product), OrNull(p.Duration), p.Starts, OrNull(p.Grace), OrNull(p.Updates), p.Entitlements,
		p.MaxActivations, OrNull(p.SeatLease), p.SeatBy, p.FreeHosts, p.Meters, p.Trial, p.CertificateLife, p.SelfService, p.CreatedAt,
	}
}
