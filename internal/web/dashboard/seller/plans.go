package seller

import (
	"slices"

	"keyward/internal/fault"
	"keyward/internal/license"
	"keyward/internal/web/dashboard/ui"
)

func planPath(v *ui.Visit, id string) string { return v.Base() + "/plans/" + id }

func (d Dashboard) listPlans(v *ui.Visit) error {
	after, err := v.Cursor()
	if err != nil {
		return err
	}
	plans, err := v.Licenses.Plans(v.Context(), after, ui.PerPage)
	if err != nil {
		return err
	}
	if v.HasOutsideProvider() {
		return ui.Render(v, templates, "plans_outside", "Plans", ui.ByCursor(v, plans))
	}
	var ids []string
	for _, p := range plans.Items {
		ids = append(ids, p.ID)
	}
	licenses, err := d.Tallies.OnPlans(v.Context(), v.Consumer.ID, ids...)
	if err != nil {
		return err
	}
	return ui.Render(v, templates, "plans", "Plans", struct {
		ui.Listing[license.Plan]
		Licenses []int
	}{Listing: ui.ByCursor(v, plans), Licenses: licenses})
}

// planForm is a plan, and how many licenses are on it.
type planForm struct {
	license.Plan
	Action   string
	Licenses int
}

func (d Dashboard) plan(v *ui.Visit) (planForm, error) {
	p, err := v.Licenses.Plan(v.Context(), v.Param("plan"))
	if err != nil {
		return planForm{}, err
	}
	licenses, err := d.Tallies.OnPlans(v.Context(), v.Consumer.ID, p.ID)
	if err != nil {
		return planForm{}, err
	}
	return planForm{Plan: p, Action: planPath(v, p.ID), Licenses: licenses[0]}, nil
}

func readPlan(v *ui.Visit) (license.PlanChange, error) {
	faults := fault.Fields{}
	text := ui.ParseText[string]
	c := license.PlanChange{
		Code:            ui.IfChanged(v, "code", faults, text),
		Name:            ui.IfChanged(v, "name", faults, text),
		Product:         ui.IfChanged(v, "product", faults, text),
		Duration:        ui.IfChanged(v, "duration", faults, ui.ParsePeriod),
		Starts:          ui.IfChanged(v, "starts", faults, ui.ParseText[license.Start]),
		Grace:           ui.IfChanged(v, "grace", faults, ui.ParsePeriod),
		Updates:         ui.IfChanged(v, "updates", faults, ui.ParsePeriod),
		Entitlements:    ui.IfChanged(v, "entitlements", faults, parseEntitlements),
		MaxActivations:  ui.IfChanged(v, "max_activations", faults, ui.OrNone(ui.ParseNumber)),
		SeatLease:       ui.IfChanged(v, "seat_lease", faults, ui.ParsePeriod),
		SeatBy:          ui.IfChanged(v, "seat_by", faults, ui.ParseText[license.SeatBy]),
		FreeHosts:       ui.IfChanged(v, "free_hosts", faults, ui.ParseList),
		Meters:          ui.IfChanged(v, "meters", faults, parseMeters),
		Trial:           ui.IfChanged(v, "trial", faults, ui.ParseCheck),
		CertificateLife: ui.IfChanged(v, "certificate_life", faults, ui.ParsePeriod),
		SelfService:     ui.IfChanged(v, "self_service", faults, ui.ParseCheck),
		StripePrices:    ui.IfChanged(v, "stripe_prices", faults, ui.ParseList),
	}
	return c, faults.Err()
}

func newPlan(v *ui.Visit) error {
	if v.HasOutsideProvider() {
		return ui.ErrNoSuchPage
	}
	return ui.Render(v, templates, "plan", "New plan", planForm{Plan: *new(license.Terms).Follows(), Action: v.Base() + "/new-plan"})
}

func createPlan(v *ui.Visit) (ui.Outcome, error) {
	c, err := readPlan(v)
	if err != nil {
		return ui.Outcome{}, err
	}
	made, err := v.Licenses.CreatePlan(v.Context(), v.WriteRequest(), c)
	if !v.Can(ui.Reader) {
		return ui.Done(v.Base()+"/home", "The plan %s was created.", made.Result.Name), err
	}
	return ui.Done(planPath(v, made.Result.ID), "The plan %s was created.", made.Result.Name), err
}

func (d Dashboard) showPlan(v *ui.Visit) error {
	if v.HasOutsideProvider() {
		return ui.ErrNoSuchPage
	}
	p, err := d.plan(v)
	if err != nil {
		return err
	}
	return ui.Render(v, templates, "plan", p.Name, p)
}

// fixedOnJoining are the fields that a license copies when it joins a plan. Changes to the other fields reach
// existing licenses.
var fixedOnJoining = []string{"duration", "starts", "grace", "updates"}

func (d Dashboard) updatePlan(v *ui.Visit) (ui.Outcome, error) {
	old, err := d.plan(v)
	if err != nil {
		return ui.Outcome{}, err
	}
	c, err := readPlan(v)
	if err != nil || v.Unchanged() {
		return ui.NothingChanged(old.Action), err
	}
	if effects := planEffects(old.Plan, c.Apply(old.Plan)); len(effects) > 0 && !v.Confirmed() {
		return ui.Outcome{}, confirmEffects("Change the plan "+old.Name+", with its "+ui.Plural(old.Licenses, "license")+"?", effects)
	}
	saved, err := v.Licenses.UpdatePlan(v.Context(), v.EditRequest(), old.ID, c)
	changes := slices.DeleteFunc(saved.Result.Changes(old.Plan), func(name string) bool { return name == "stripe_prices" })
	if slices.ContainsFunc(changes, func(name string) bool { return !slices.Contains(fixedOnJoining, name) }) {
		return ui.Done(old.Action, "The plan was saved. The change reaches %s.", ui.Plural(old.Licenses, "license")), err
	}
	return ui.Done(old.Action, "The plan was saved. The change is for renewals and for licenses that join from now on."), err
}

func (d Dashboard) deletePlan(v *ui.Visit) (ui.Outcome, error) {
	p, err := d.plan(v)
	if err != nil {
		return ui.Outcome{}, err
	}
	if !v.Confirmed() && p.Licenses == 0 {
		return ui.Outcome{}, ui.Confirmation{
			Title:  "Delete the plan " + p.Name + "?",
			Detail: "No license is on it. Programs that name it will be refused.",
			Button: "Delete for good",
		}
	}
	_, err = v.Licenses.DeletePlan(v.Context(), v.WriteRequest(), p.ID)
	return ui.Done(v.Base()+"/plans", "The plan %s was deleted.", p.Name), err
}
