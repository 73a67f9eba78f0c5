package ui

import (
	"io"

	"keyward/internal/fault"
	"keyward/internal/license"
)

// SendCertificate sends a certificate as a download, or fails with the reason why the license is not valid.
func (d Dashboard) SendCertificate(v *Visit, answer license.Answer) error {
	if answer.Verdict != license.VerdictValid {
		return fault.New(fault.LicenseInvalid, "%s", ExplainVerdict(answer))
	}
	certificate, err := d.Signer.Issue(v.Context(), answer)
	if err != nil {
		return err
	}
	v.Writer.Header().Set("Content-Type", "application/jwt")
	v.Writer.Header().Set("Content-Disposition", `attachment; filename="license.jwt"`)
	_, _ = io.WriteString(v.Writer, certificate.JWT)
	return nil
}
