package httpapi

import (
	"net/http"

	"keyward/internal/consumer/auth"
	"keyward/internal/idempotency"
	"keyward/internal/license"
	"keyward/internal/web/wire"
)

// maxPlansPerPage keeps a page small, as each plan may be as large as a request.
const maxPlansPerPage = 100

func replyPlan(w http.ResponseWriter, status int, p license.Plan, err error) error {
	if err != nil {
		return err
	}
	tagVersion(w, p.Version())
	return reply(w, status, wire.NewPlan(p))
}

func (s *Server) listPlans(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
	params := queryOf(r)
	after := params.cursor()
	perPage := min(params.perPage(), maxPlansPerPage)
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
	meta := standbyMeta{newCursorMeta(page.Next, perPage), staleness(w)}
	if licenses.Features().Authority == nil {
		return replyList(w, page.Items, wire.NewOutsidePlan, meta)
	}
	return replyList(w, page.Items, wire.NewPlan, meta)
}

func (s *Server) getPlan(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
	licenses, err := s.Licenses(c.Consumer)
	if err != nil {
		return err
	}
	plan, err := licenses.Plan(r.Context(), param(r, "plan"))
	if err == nil && licenses.Features().Authority == nil {
		return reply(w, http.StatusOK, wire.NewOutsidePlan(plan))
	}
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
