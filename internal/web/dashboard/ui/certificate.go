package ui

import (
	"io"

	"keyward/internal/fault"
	"keyward/internal/license"
)

// RequireValid fails with the reason why a license is not valid.
func RequireValid(answer license.Answer) error {
	if answer.Verdict != license.VerdictValid {
		return fault.New(fault.LicenseInvalid, "%s", ExplainVerdict(answer))
	}
	return nil
}

// SendCertificate sends a certificate as a download, or fails with the reason why the license is not valid.
func (d Dashboard) SendCertificate(v *Visit, answer license.Answer) error {
	if err := RequireValid(answer); err != nil {
		return err
	}
	certificate, err := d.Signer.IssueForAnyBuild(v.Context(), answer)
	if err != nil {
		return err
	}
	// A downloaded certificate is carried to a machine that cannot renew it.
	if certificate.Stale {
		return fault.New(fault.ServiceUnavailable, "The database cannot be reached, so a certificate would last only an hour. Try again later.")
	}
	v.Writer.Header().Set("Content-Type", "application/jwt")
	v.Writer.Header().Set("Content-Disposition", `attachment; filename="license.jwt"`)
	_, _ = io.WriteString(v.Writer, certificate.JWT)
	return nil
}
