package httpapi

import (
	"net/http"
	"time"

	"keyward/internal/consumer/auth"
	"keyward/internal/idempotency"
	"keyward/internal/license"
)

// maxPlansPerPage keeps a page small, as each plan may be as large as a request.
const maxPlansPerPage = 100

type planJSON struct {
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
	CreatedAt       time.Time            `json:"created_at"`
}

func newPlanJSON(p license.Plan) planJSON {
	return planJSON{
		p.ID, p.Code, p.Name, orNull(p.Product), orNull(p.Duration), p.Starts, orNull(p.Grace), orNull(p.Updates), p.Entitlements,
		p.MaxActivations, orNull(p.SeatLease), p.SeatBy, p.FreeHosts, p.Meters, p.Trial, p.CertificateLife, p.CreatedAt,
	}
}

func replyPlan(w http.ResponseWriter, status int, p license.Plan, err error) error {
	if err != nil {
		return err
	}
	tagVersion(w, p.Version())
	return reply(w, status, newPlanJSON(p))
}

func (s *Server) listPlans(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
	params := queryOf(r)
	after, perPage := params.cursor(), min(params.perPage(), maxPlansPerPage)
	if err := params.check(); err != nil {
		return err
	}
	licenses, err := s.Licenses(c.Consumer)
	if err != nil {
		return err
	}
	page, err := licenses.Plans(r.Context(), after, perPage)
	if err != nil {
		return err
	}
	return replyList(w, page.Items, newPlanJSON, standbyMeta{newCursorMeta(page.Next, perPage), staleness(w)})
}

func (s *Server) getPlan(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
	licenses, err := s.Licenses(c.Consumer)
	if err != nil {
		return err
	}
	plan, err := licenses.Plan(r.Context(), param(r, "plan"))
	return replyPlan(w, http.StatusOK, plan, err)
}

func (s *Server) createPlan(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
	body, err := decode[license.PlanChange](r)
	if err != nil {
		return err
	}
	plan, err := change(s, w, r, c, func(licenses license.Service, req idempotency.Request) (idempotency.Outcome[license.Plan], error) {
		return licenses.CreatePlan(r.Context(), req, body)
	})
	if err == nil {
		w.Header().Set("Location", "/api/plans/"+plan.ID)
	}
	return replyPlan(w, http.StatusCreated, plan, err)
}

func (s *Server) updatePlan(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
	body, err := decode[license.PlanChange](r)
	if err != nil {
		return err
	}
	plan, err := change(s, w, r, c, func(licenses license.Service, req idempotency.Request) (idempotency.Outcome[license.Plan], error) {
		return licenses.UpdatePlan(r.Context(), req, param(r, "plan"), body)
	})
	return replyPlan(w, http.StatusOK, plan, err)
}

func (s *Server) deletePlan(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
	_, err := change(s, w, r, c, func(licenses license.Service, req idempotency.Request) (license.Outcome, error) {
		return licenses.DeletePlan(r.Context(), req, param(r, "plan"))
	})
	return replyGone(w, err)
}
