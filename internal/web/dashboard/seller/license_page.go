package seller

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"keyward/internal/event"
	"keyward/internal/field/cursor"
	"keyward/internal/license"
	"keyward/internal/web/dashboard/ui"
)

// licensePage is the data of a license's page. For an outside provider's license, the fields from SeatsUsed on
// are empty.
type licensePage struct {
	license.License
	Path    string
	Source  license.Source
	History ui.History

	Seats ui.Listing[license.Activation]
	// SeatsUnread is set if an outside provider failed to list the seats.
	SeatsUnread bool

	SeatsUsed   int
	Outstanding license.Outstanding
	Payments    cursor.Page[license.PaymentRecord]
	Readings    map[string]license.Reading
	Mail        licenseMail
	Check       check
}

// Renews reports whether a subscription is expected to pay for the license again.
func (p licensePage) Renews() bool { return p.Terms.Renews != nil && *p.Terms.Renews }

// MeterNames returns the names of the license's meters, sorted.
func (p licensePage) MeterNames() []string { return slices.Sorted(maps.Keys(p.Readings)) }

// Overrides names the license's own values that win over its plan's.
func (p licensePage) Overrides() (overrides []string) {
	t := p.Terms
	if t.Plan == nil {
		return nil
	}
	if t.MaxActivations != nil || t.UnlimitedActivations {
		overrides = append(overrides, fmt.Sprintf("seats (%s, where the plan has %s)", seatsText(t.MaxActivations), seatsText(t.Plan.MaxActivations)))
	}
	for _, name := range slices.Sorted(maps.Keys(t.Entitlements)) {
		if value, ok := t.Plan.Entitlements[name]; ok {
			overrides = append(overrides, fmt.Sprintf("%s (%s, where the plan has %s)", name, t.Entitlements[name], value))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(t.Meters)) {
		if meter, ok := t.Plan.Meters[name]; ok {
			overrides = append(overrides, fmt.Sprintf("%s (%d, where the plan has %d)", name, *t.Meters[name].Limit, *meter.Limit))
		}
	}
	return overrides
}

// licenseInPath returns the license that the path names. It accepts only an id, because a key must never be in
// a URL.
func licenseInPath(v *ui.Visit) (license.License, license.Source, error) {
	if !license.IsID(v.Param("license")) {
		return license.License{}, license.Source{}, license.ErrNotFound
	}
	return v.Licenses.Get(v.Context(), v.Param("license"), false)
}

func (d Dashboard) showLicense(v *ui.Visit) error {
	l, source, err := licenseInPath(v)
	if err != nil {
		return err
	}
	p := licensePage{License: l, Path: licensePath(v, l.ID), Source: source}
	p.History, err = d.ReadHistory(v, event.Query{SubjectID: l.ID, Limit: 2 * homeRows})
	if err != nil {
		return err
	}
	if v.HasOutsideProvider() {
		if err := addOutsideSeats(v, &p); err != nil {
			return err
		}
	} else {
		p.Mail, err = d.readLicenseMail(v, l)
		if err != nil {
			return err
		}
		if err := d.addUse(v, &p); err != nil {
			return err
		}
		p.Payments, err = v.Licenses.Payments(v.Context(), l.ID, cursor.Cursor{}, ui.PerPage)
		if err != nil {
			return err
		}
	}
	return ui.Render(v, templates, "license", l.Title(), p)
}

// addOutsideSeats adds the seats, if the provider has them. The page opens without them while the provider
// fails.
func addOutsideSeats(v *ui.Visit, p *licensePage) error {
	if v.Features().Seats == nil {
		return nil
	}
	after, err := v.Cursor()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(v.Context(), sideWait)
	defer cancel()
	seats, err := v.Licenses.Activations(ctx, p.ID, after, ui.PerPage)
	p.Seats = ui.ByCursor(v, seats)
	p.SeatsUnread = err != nil
	return nil
}

// addUse adds the seats, the meters and the verdict, from the same call that shipped software makes.
func (d Dashboard) addUse(v *ui.Visit, p *licensePage) error {
	after, err := v.Cursor()
	if err != nil {
		return err
	}
	seats, err := v.Licenses.Activations(v.Context(), p.ID, after, ui.PerPage)
	if err != nil {
		return err
	}
	p.Outstanding, err = v.Licenses.OutstandingCertificates(v.Context(), p.ID)
	if err != nil {
		return err
	}
	if err := d.addCheck(v, p); err != nil {
		return err
	}
	answer, err := d.Licensees.Validate(v.Context(), validationQuestion(v, p.License, ui.Installation{}))
	p.Seats = ui.ByCursor(v, seats)
	p.SeatsUsed = answer.SeatsUsed
	if answer.Terms != nil {
		p.Readings = answer.Readings()
	}
	return err
}

func (d Dashboard) reveal(v *ui.Visit, l license.License) (ui.Outcome, error) {
	err := d.Events.Note(v.Context(), event.Event{
		Type: event.LicenseRevealed, ConsumerID: v.Consumer.ID, SubjectID: l.ID, Details: event.Details{Name: l.Name, Domains: l.Domains},
	})
	return ui.Done(licensePath(v, l.ID), "This is the key. The history says that you were shown it.").WithSecret(l.Key), err
}
