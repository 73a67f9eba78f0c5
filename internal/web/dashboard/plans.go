package dashboard

import (
	"slices"

	"keyward/internal/fault"
	"keyward/internal/field/cursor"
	"keyward/internal/license"
)

// maxMenu is the most plans that a menu offers. With more, the code is typed.
const maxMenu = 100

// planCodes returns the choices of a menu of plans, of which the first is none.
func planCodes(v *visit) ([]string, error) {
	if v.outside() || !v.can(read) {
		return nil, nil
	}
	plans, err := v.licenses.Plans(v.Context(), cursor.Cursor{}, maxMenu)
	if err != nil || !plans.Next.IsZero() {
		return nil, err
	}
	codes := []string{""}
	for _, p := range plans.Items {
		codes = append(codes, p.Code)
	}
	slices.Sort(codes)
	return codes, nil
}

func (v *visit) planPath(id string) string { return v.base() + "/plans/" + id }

func (d dashboard) listPlans(v *visit) error {
	after, err := v.after()
	if err != nil {
		return err
	}
	plans, err := v.licenses.Plans(v.Context(), after, perPage)
	if err != nil {
		return err
	}
	var ids []string
	for _, p := range plans.Items {
		ids = append(ids, p.ID)
	}
	licenses, err := d.Tallies.OnPlans(v.Context(), v.consumer.ID, ids...)
	if err != nil {
		return err
	}
	return render(v, "plans", "Plans", struct {
		listing[license.Plan]
		Licenses []int
	}{byCursor(v, plans), licenses})
}

// planForm is a plan, and how many licenses are on it.
type planForm struct {
	license.Plan
	Action   string
	Licenses int
}

func (d dashboard) plan(v *visit) (planForm, error) {
	p, err := v.licenses.Plan(v.Context(), v.param("plan"))
	if err != nil {
		return planForm{}, err
	}
	licenses, err := d.Tallies.OnPlans(v.Context(), v.consumer.ID, p.ID)
	if err != nil {
		return planForm{}, err
	}
	return planForm{p, v.planPath(p.ID), licenses[0]}, nil
}

func readPlan(v *visit) (license.PlanChange, error) {
	faults, text := fault.Fields{}, parseText[string]
	c := license.PlanChange{
		Code:            ifChanged(v, "code", faults, text),
		Name:            ifChanged(v, "name", faults, text),
		Product:         ifChanged(v, "product", faults, text),
		Duration:        ifChanged(v, "duration", faults, parsePeriod),
		Starts:          ifChanged(v, "starts", faults, parseText[license.Start]),
		Grace:           ifChanged(v, "grace", faults, parsePeriod),
		Updates:         ifChanged(v, "updates", faults, parsePeriod),
		Entitlements:    ifChanged(v, "entitlements", faults, parseEntitlements),
		MaxActivations:  ifChanged(v, "max_activations", faults, orNone(parseNumber)),
		SeatLease:       ifChanged(v, "seat_lease", faults, parsePeriod),
		SeatBy:          ifChanged(v, "seat_by", faults, parseText[license.SeatBy]),
		FreeHosts:       ifChanged(v, "free_hosts", faults, parseList),
		Meters:          ifChanged(v, "meters", faults, parseMeters),
		Trial:           ifChanged(v, "trial", faults, parseCheck),
		CertificateLife: ifChanged(v, "certificate_life", faults, parsePeriod),
		SelfService:     ifChanged(v, "self_service", faults, parseCheck),
	}
	return c, faults.Err()
}

func newPlan(v *visit) error {
	if v.outside() {
		return errNoSuchPage
	}
	return render(v, "plan", "New plan", planForm{Plan: *new(license.Terms).Follows(), Action: v.base() + "/new-plan"})
}

func createPlan(v *visit) (outcome, error) {
	c, err := readPlan(v)
	if err != nil {
		return outcome{}, err
	}
	made, err := v.licenses.CreatePlan(v.Context(), v.write(), c)
	if !v.can(read) {
		return done(v.base()+"/home", "The plan %s was created.", made.Result.Code), err
	}
	return done(v.planPath(made.Result.ID), "The plan %s was created.", made.Result.Code), err
}

func (d dashboard) showPlan(v *visit) error {
	p, err := d.plan(v)
	if err != nil {
		return err
	}
	return render(v, "plan", p.Name, p)
}

// fixedOnJoining are the fields that a license copies once. It follows the others.
var fixedOnJoining = []string{"duration", "starts", "grace", "updates"}

func (d dashboard) updatePlan(v *visit) (outcome, error) {
	old, err := d.plan(v)
	if err != nil {
		return outcome{}, err
	}
	c, err := readPlan(v)
	if err != nil || v.untouched() {
		return nothingChanged(old.Action), err
	}
	saved, err := v.licenses.UpdatePlan(v.Context(), v.edit(), old.ID, c)
	if slices.ContainsFunc(saved.Result.Changes(old.Plan), func(name string) bool { return !slices.Contains(fixedOnJoining, name) }) {
		return done(old.Action, "The plan was saved. The change reaches %s.", several(old.Licenses, "license")), err
	}
	return done(old.Action, "The plan was saved. The change is for renewals and for licenses that join from now on."), err
}

func (d dashboard) deletePlan(v *visit) (outcome, error) {
	p, err := d.plan(v)
	if err != nil {
		return outcome{}, err
	}
	if !v.confirmed() && p.Licenses == 0 {
		return outcome{}, question{"Delete the plan " + p.Code + "?", "No license is on it. Programs that name it will be refused.", "Delete for good"}
	}
	_, err = v.licenses.DeletePlan(v.Context(), v.write(), p.ID)
	return done(v.base()+"/plans", "The plan %s was deleted.", p.Code), err
}
