package seller

import (
	"keyward/internal/license"
	"keyward/internal/web/dashboard/ui"
)

// check is the form that asks what an installation would be told, with the verdict in plain words once there is one.
type check struct {
	ui.Installation
	Verdict license.Verdict
	Why     string
}

func validationQuestion(v *ui.Visit, l license.License, i ui.Installation) license.Question {
	return license.Question{
		Credential: license.Credential{ConsumerID: v.Consumer.ID, Key: l.Key},
		Domain:     i.Domain, Fingerprint: i.Fingerprint, Product: i.Product,
	}
}

func (d Dashboard) validatePosted(v *ui.Visit) (license.Answer, error) {
	l, _, err := licenseInPath(v)
	if err != nil {
		return license.Answer{}, err
	}
	return d.Licensees.Validate(v.Context(), validationQuestion(v, l, v.PostedInstallation()))
}

// checkLicense leads to the verdict at an address of its own, so that Back and Reload show it again.
func (d Dashboard) checkLicense(v *ui.Visit) error {
	if _, err := d.validatePosted(v); err != nil {
		if d.ShowFilterError(v, err) != nil {
			return err
		}
		return d.showLicense(v)
	}
	verdict, err := v.LinkAbout(licensePath(v, v.Param("license")), v.PostedInstallation())
	if err != nil {
		return err
	}
	return v.Redirect(verdict + "#check")
}

func (d Dashboard) addCheck(v *ui.Visit, p *licensePage) error {
	asked, ok := v.LinkedInstallation()
	if !ok {
		if v.URL.Path == p.Path+"/check" {
			p.Check.Installation = v.PostedInstallation()
		}
		return nil
	}
	answer, err := d.Licensees.Validate(v.Context(), validationQuestion(v, p.License, asked))
	if err != nil {
		return err
	}
	p.Check = check{Installation: asked, Verdict: answer.Verdict, Why: ui.ExplainVerdict(answer)}
	return nil
}

func (d Dashboard) downloadCertificate(v *ui.Visit) error {
	answer, err := d.validatePosted(v)
	if err != nil {
		return err
	}
	return d.SendCertificate(v, answer)
}
