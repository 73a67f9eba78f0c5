package seller

import (
	"cmp"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"

	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/license"
	"keyward/internal/web/dashboard/ui"
)

// licenseForm is the data of the form that issues or edits a license.
type licenseForm struct {
	license.License
	Action, Version string
	Plans           planMenu
	// NeedsPlan is set if the provider has no license without a plan.
	NeedsPlan bool
}

// noPlan is the choice for a license without a plan. No plan's code has a space.
const noPlan = "no plan"

// PlanChoice returns what the field for the plan shows. A new license has no choice made for it.
func (f licenseForm) PlanChoice() string {
	if f.ID == "" {
		return ""
	}
	return cmp.Or(f.TermsOrTags().Follows().Code, noPlan)
}

// PlanChoices returns the menu of plans, or nil if the user has to type the code.
func (f licenseForm) PlanChoices() []string {
	if len(f.Plans.Codes) == 0 || f.NeedsPlan {
		return f.Plans.Codes
	}
	return append(slices.Clone(f.Plans.Codes), noPlan)
}

var errChoosePlan = errors.New("must be a plan, or “" + noPlan + "” for a license that has only the limits below")

func parsePlan(typed string) (string, error) {
	switch strings.ToLower(typed) {
	case "":
		return "", errChoosePlan
	case noPlan:
		return "", nil
	}
	return typed, nil
}

// unlimitedSeats is what the field for seats says if the license lifts its plan's limit.
const unlimitedSeats = "unlimited"

// SeatChoice returns what the field for seats shows.
func (f licenseForm) SeatChoice() string {
	t := f.TermsOrTags()
	if t.UnlimitedActivations {
		return unlimitedSeats
	}
	return ui.LimitText(t.MaxActivations)
}

func readSeatLimit(v *ui.Visit, faults fault.Fields) (limit field.Optional[*int], unlimited field.Optional[bool]) {
	if v.Changed("max_activations") && strings.EqualFold(v.Posted("max_activations"), unlimitedSeats) {
		return limit, field.Some(true)
	}
	return ui.IfChanged(v, "max_activations", faults, ui.OrNone(ui.ParseNumber)), unlimited
}

func readLicense(v *ui.Visit, faults fault.Fields) license.Input {
	text := ui.ParseText[string]
	seats, unlimited := readSeatLimit(v, faults)
	return license.Input{
		Name:    ui.IfChanged(v, "name", faults, text),
		Domains: ui.IfChanged(v, "domains", faults, ui.ParseList),
		Terms: license.TermsChange{
			Email:          ui.IfChanged(v, "email", faults, text),
			Reference:      ui.IfChanged(v, "reference", faults, text),
			Metadata:       ui.IfChanged(v, "metadata", faults, parseMetadata),
			Plan:           ui.IfChanged(v, "plan", faults, parsePlan),
			ExpiresAt:      ui.IfChanged(v, "expires_at", faults, ui.OrNone(ui.ParseDeadline)),
			Grace:          ui.IfChanged(v, "grace", faults, ui.ParsePeriod),
			UpdatesUntil:   ui.IfChanged(v, "updates_until", faults, ui.OrNone(ui.ParseDeadline)),
			MaxActivations: seats,
			Entitlements:   ui.IfChanged(v, "entitlements", faults, parseEntitlements),
			Meters:         ui.IfChanged(v, "meters", faults, parseMeters),
			Key:            ui.IfChanged(v, "key", faults, text),
			RestartDates:   ui.IfChanged(v, "restart_dates", faults, ui.ParseCheck),

			UnlimitedActivations: unlimited,
		},
	}
}

func newLicense(v *ui.Visit) error {
	plans, err := readPlanMenu(v)
	if err != nil {
		return err
	}
	return ui.Render(v, templates, "license_form", "Issue a license", licenseForm{
		Action:    v.Base() + "/issue",
		Version:   rand.Text(),
		Plans:     plans,
		NeedsPlan: v.Features().NeedsPlan,
	})
}

// issue creates a license. The form's hidden revision is a random value that stays the same when
// the form is shown again after a failure. It serves as the idempotency key, so pressing the
// button again after a lost reply buys nothing twice.
func issue(v *ui.Visit) (ui.Outcome, error) {
	faults := fault.Fields{}
	in := readLicense(v, faults)
	if features := v.Features(); features.Has("plan") && !features.NeedsPlan && !in.Terms.Plan.Set {
		faults.Check("plan", errChoosePlan)
	}
	if err := faults.Err(); err != nil {
		return ui.Outcome{}, err
	}
	// An empty date is left to the plan. Sent as a null, it would mean no end.
	in.Terms.ExpiresAt.Set = in.Terms.ExpiresAt.Value != nil
	in.Terms.UpdatesUntil.Set = in.Terms.UpdatesUntil.Value != nil
	if effects := pastDates(in.Terms, time.Now()); len(effects) > 0 && !v.Confirmed() {
		return ui.Outcome{}, ui.Confirmation{Title: "Issue it with a date in the past?", Detail: strings.Join(effects, " "), Button: "Issue"}
	}
	req := v.WriteRequest()
	if attempt := v.Posted("revision"); attempt != "" {
		req.Key = "dashboard-" + ui.Digest(attempt)
	}
	made, err := v.Licenses.Create(v.Context(), req, in, false)
	switch {
	case err != nil:
		return ui.Outcome{}, err
	case !v.Can(ui.Reader):
		return ui.Done(v.Base()+"/issue", "%s was issued, with this key.", made.Result.License.Title()).WithSecret(made.Result.License.Key), nil
	}
	return ui.Done(licensePath(v, made.Result.License.ID), "The license was issued. Show its key, and send it to the customer."), nil
}

func editLicense(v *ui.Visit) error {
	l, _, err := licenseInPath(v)
	if err != nil {
		return err
	}
	plans, err := readPlanMenu(v)
	if err != nil {
		return err
	}
	return ui.Render(v, templates, "license_form", "Edit "+l.Title(), licenseForm{
		License:   l,
		Action:    licensePath(v, l.ID) + "/edit",
		Version:   l.Version(),
		Plans:     plans,
		NeedsPlan: v.Features().NeedsPlan,
	})
}

func updateLicense(v *ui.Visit, l license.License) (ui.Outcome, error) {
	faults := fault.Fields{}
	in := readLicense(v, faults)
	if err := faults.Err(); err != nil || v.Unchanged() {
		return ui.NothingChanged(licensePath(v, l.ID)), err
	}
	if effects := pastDates(in.Terms, time.Now()); len(effects) > 0 && v.HasOutsideProvider() && !v.Confirmed() {
		return ui.Outcome{}, confirmEffects("Change "+l.Title()+"?", effects)
	}
	if v.Features().Authority != nil && !v.Confirmed() {
		preview, err := v.Licenses.PreviewUpdate(v.Context(), v.EditRequest(), l.ID, in)
		if err != nil {
			return ui.Outcome{}, err
		}
		if effects := licenseEffects(preview); len(effects) > 0 {
			if !v.Can(ui.Reader) {
				// A token that may not read must not learn the license's terms from the question.
				effects = []string{"This changes its dates, its seats or its domains."}
			}
			return ui.Outcome{}, confirmEffects("Change "+l.Title()+"?", effects)
		}
	}
	_, err := v.Licenses.Update(v.Context(), v.EditRequest(), l.ID, in)
	return ui.Done(licensePath(v, l.ID), "The license was saved."), err
}
