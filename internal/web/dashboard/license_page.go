package dashboard

import (
	"io"
	"maps"
	"slices"

	"keyward/internal/event"
	"keyward/internal/fault"
	"keyward/internal/license"
)

// licensePage is all that is known of a license. The fields from Seats on are empty for an outside provider's.
type licensePage struct {
	license.License
	Path    string
	Source  license.Source
	History history

	Seats     listing[license.Activation]
	SeatsUsed int
	Readings  map[string]license.Reading
	// Check is nil unless it was asked for.
	Check *check
}

// check is a verdict in plain words.
type check struct {
	Verdict license.Verdict
	Why     string
}

// MeterNames returns them sorted.
func (p licensePage) MeterNames() []string { return slices.Sorted(maps.Keys(p.Readings)) }

// license returns the one in the path, where only an id will do: a key is never in an address.
func (v *visit) license() (license.License, license.Source, error) {
	if !license.IsID(v.param("license")) {
		return license.License{}, license.Source{}, license.ErrNotFound
	}
	return v.licenses.Get(v.Context(), v.param("license"), false)
}

func (d dashboard) showLicense(v *visit) error {
	l, source, err := v.license()
	if err != nil {
		return err
	}
	p := licensePage{License: l, Path: v.licensePath(l.ID), Source: source}
	if p.History, err = d.history(v, event.Query{SubjectID: l.ID, Limit: 2 * homeRows}); err != nil {
		return err
	}
	if l.Terms != nil {
		if err := d.addUse(v, &p); err != nil {
			return err
		}
	}
	return render(v, "license", l.Name, p)
}

func (v *visit) question(l license.License) license.Question {
	return license.Question{
		Credential: license.Credential{ConsumerID: v.consumer.ID, Key: l.Key},
		Domain:     v.posted("domain"), Fingerprint: v.posted("fingerprint"), Product: v.posted("product"),
	}
}

// addUse adds the seats, the meters and the verdict, from the same call that shipped software makes.
func (d dashboard) addUse(v *visit, p *licensePage) error {
	after, err := v.after()
	if err != nil {
		return err
	}
	seats, err := v.licenses.Activations(v.Context(), p.ID, after, perPage)
	if err != nil {
		return err
	}
	if v.URL.Path == p.Path+"/check" {
		if answer, err := d.Licensees.Validate(v.Context(), v.question(p.License)); err == nil {
			p.Check = &check{answer.Verdict, inPlainWords(answer)}
		} else if d.tolerate(v, err) != nil {
			return err
		}
	}
	answer, err := d.Licensees.Validate(v.Context(), license.Question{Credential: v.question(p.License).Credential})
	if p.Seats, p.SeatsUsed = byCursor(v, seats), answer.SeatsUsed; answer.Terms != nil {
		p.Readings = answer.Readings()
	}
	return err
}

func (d dashboard) reveal(v *visit, l license.License) (outcome, error) {
	err := d.Events.Note(v.Context(), event.Event{
		Type: event.LicenseRevealed, ConsumerID: v.consumer.ID, SubjectID: l.ID, Details: event.Details{Name: l.Name, Domains: l.Domains},
	})
	return done(v.licensePath(l.ID), "This is the key. The history says that you were shown it.").showing(l.Key), err
}

func (d dashboard) downloadCertificate(v *visit) error {
	l, _, err := v.license()
	if err != nil {
		return err
	}
	answer, err := d.Licensees.Validate(v.Context(), v.question(l))
	if err != nil {
		return err
	}
	return d.sendCertificate(v, answer)
}

func (d dashboard) sendCertificate(v *visit, answer license.Answer) error {
	if answer.Verdict != license.VerdictValid {
		return fault.New(fault.LicenseInvalid, "%s", inPlainWords(answer))
	}
	certificate, err := d.Signer.Issue(v.Context(), answer)
	if err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "application/jwt")
	v.w.Header().Set("Content-Disposition", `attachment; filename="license.jwt"`)
	_, _ = io.WriteString(v.w, certificate.JWT)
	return nil
}
