package seller

import (
	"crypto/rand"

	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/license"
	"keyward/internal/web/dashboard/ui"
)

// licenseForm is the data of the form that issues or edits a license.
type licenseForm struct {
	license.License
	Action, Version string
	Plans           []string
}

func readLicense(v *ui.Visit) (license.Input, error) {
	faults := fault.Fields{}
	text := ui.ParseText[string]
	in := license.Input{
		Name:    ui.IfChanged(v, "name", faults, text),
		Domains: ui.IfChanged(v, "domains", faults, ui.ParseList),
		Terms: license.TermsChange{
			Email:          ui.IfChanged(v, "email", faults, text),
			Reference:      ui.IfChanged(v, "reference", faults, text),
			Metadata:       ui.IfChanged(v, "metadata", faults, parseMetadata),
			Plan:           ui.IfChanged(v, "plan", faults, text),
			ExpiresAt:      ui.IfChanged(v, "expires_at", faults, ui.OrNone(ui.ParseMoment)),
			Grace:          ui.IfChanged(v, "grace", faults, ui.ParsePeriod),
			UpdatesUntil:   ui.IfChanged(v, "updates_until", faults, ui.OrNone(ui.ParseMoment)),
			MaxActivations: ui.IfChanged(v, "max_activations", faults, ui.OrNone(ui.ParseNumber)),
			Entitlements:   ui.IfChanged(v, "entitlements", faults, parseEntitlements),
			Meters:         ui.IfChanged(v, "meters", faults, parseMeters),
			Key:            ui.IfChanged(v, "key", faults, text),
		},
	}
	return in, faults.Err()
}

func newLicense(v *ui.Visit) error {
	plans, err := planCodes(v)
	if err != nil {
		return err
	}
	return ui.Render(v, templates, "license_form", "Issue a license", licenseForm{Action: v.Base() + "/issue", Version: rand.Text(), Plans: plans})
}

// issue creates a license. The form's hidden revision is a random value that stays the same when
// the form is shown again after a failure. It serves as the idempotency key, so pressing the
// button again after a lost reply buys nothing twice.
func issue(v *ui.Visit) (ui.Outcome, error) {
	in, err := readLicense(v)
	if err != nil {
		return ui.Outcome{}, err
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
		return ui.Done(v.Base()+"/issue", "%s was issued, with this key.", made.Result.License.ID).WithSecret(made.Result.License.Key), nil
	}
	return ui.Done(licensePath(v, made.Result.License.ID), "The license was issued. Show its key, and send it to the customer."), nil
}

func editLicense(v *ui.Visit) error {
	l, _, err := licenseInPath(v)
	if err != nil {
		return err
	}
	plans, err := planCodes(v)
	if err != nil {
		return err
	}
	return ui.Render(v, templates, "license_form", "Edit "+l.Name, licenseForm{
		License: l,
		Action:  licensePath(v, l.ID) + "/edit",
		Version: l.Version(),
		Plans:   plans,
	})
}

func updateLicense(v *ui.Visit, l license.License) (ui.Outcome, error) {
	in, err := readLicense(v)
	if err != nil || v.Unchanged() {
		return ui.NothingChanged(licensePath(v, l.ID)), err
	}
	if v.Posted("keep_dates") != "" {
		// Sending the current dates keeps a new plan from replacing them.
		stored := l.TermsOrTags()
		in.Terms.ExpiresAt = field.Some(in.Terms.ExpiresAt.Or(stored.ExpiresAt))
		in.Terms.UpdatesUntil = field.Some(in.Terms.UpdatesUntil.Or(stored.UpdatesUntil))
		in.Terms.Grace = field.Some(in.Terms.Grace.Or(stored.Grace))
	}
	_, err = v.Licenses.Update(v.Context(), v.EditRequest(), l.ID, in)
	return ui.Done(licensePath(v, l.ID), "The license was saved."), err
}
