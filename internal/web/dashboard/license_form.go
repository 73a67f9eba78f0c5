package dashboard

import (
	"crypto/rand"

	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/license"
)

// licenseForm fills the fields that issuing and changing a license share.
type licenseForm struct {
	license.License
	Action, Version string
	Plans           []string
}

// ownTerms gives an outside provider's license its tags for terms.
func ownTerms(l license.License) *license.Terms {
	switch {
	case l.Terms != nil:
		return l.Terms
	case l.Tags != nil:
		return &license.Terms{Email: l.Tags.Email, Reference: l.Tags.Reference, Metadata: l.Tags.Metadata}
	}
	return &license.Terms{}
}

func readLicense(v *visit) (license.Input, error) {
	faults, text := fault.Fields{}, parseText[string]
	in := license.Input{
		Name:    ifChanged(v, "name", faults, text),
		Domains: ifChanged(v, "domains", faults, parseList),
		Terms: license.TermsChange{
			Email:          ifChanged(v, "email", faults, text),
			Reference:      ifChanged(v, "reference", faults, text),
			Metadata:       ifChanged(v, "metadata", faults, parseMetadata),
			Plan:           ifChanged(v, "plan", faults, text),
			ExpiresAt:      ifChanged(v, "expires_at", faults, orNone(parseMoment)),
			Grace:          ifChanged(v, "grace", faults, parsePeriod),
			UpdatesUntil:   ifChanged(v, "updates_until", faults, orNone(parseMoment)),
			MaxActivations: ifChanged(v, "max_activations", faults, orNone(parseNumber)),
			Entitlements:   ifChanged(v, "entitlements", faults, parseEntitlements),
			Meters:         ifChanged(v, "meters", faults, parseMeters),
			Key:            ifChanged(v, "key", faults, text),
		},
	}
	return in, faults.Err()
}

func newLicense(v *visit) error {
	plans, err := planCodes(v)
	if err != nil {
		return err
	}
	return render(v, "license_form", "Issue a license", licenseForm{Action: v.base() + "/issue", Version: rand.Text(), Plans: plans})
}

// issue takes the form's version for an idempotency key. That outlasts a failure, so
// pressing the button again after a lost reply buys nothing twice.
func issue(v *visit) (outcome, error) {
	in, err := readLicense(v)
	if err != nil {
		return outcome{}, err
	}
	req := v.write()
	if attempt := v.posted("revision"); attempt != "" {
		req.Key = "dashboard-" + digest(attempt)
	}
	made, err := v.licenses.Create(v.Context(), req, in, false)
	switch {
	case err != nil:
		return outcome{}, err
	case !v.can(read):
		return done(v.base()+"/issue", "%s was issued, with this key.", made.Result.License.ID).showing(made.Result.License.Key), nil
	}
	return done(v.licensePath(made.Result.License.ID), "The license was issued. Show its key, and send it to the customer."), nil
}

func editLicense(v *visit) error {
	l, _, err := v.license()
	if err != nil {
		return err
	}
	plans, err := planCodes(v)
	if err != nil {
		return err
	}
	return render(v, "license_form", "Edit "+l.Name, licenseForm{l, v.licensePath(l.ID) + "/edit", l.Version(), plans})
}

func updateLicense(v *visit, l license.License) (outcome, error) {
	in, err := readLicense(v)
	if err != nil || v.untouched() {
		return nothingChanged(v.licensePath(l.ID)), err
	}
	if v.posted("keep_dates") != "" {
		sent, held := &in.Terms, ownTerms(l)
		sent.ExpiresAt, sent.UpdatesUntil = field.Some(sent.ExpiresAt.Or(held.ExpiresAt)), field.Some(sent.UpdatesUntil.Or(held.UpdatesUntil))
		sent.Grace = field.Some(sent.Grace.Or(held.Grace))
	}
	_, err = v.licenses.Update(v.Context(), v.edit(), l.ID, in)
	return done(v.licensePath(l.ID), "The license was saved."), err
}
