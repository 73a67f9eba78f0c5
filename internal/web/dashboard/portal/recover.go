package portal

import (
	"keyward/internal/mail"
	"keyward/internal/web/dashboard/ui"
)

// askForAddress shows the form for lost keys.
func (p Portal) askForAddress(v *ui.Visit) error {
	if !p.Mail.HasServer() {
		return ui.ErrNoSuchPage
	}
	p.nameVendor(v)
	return ui.Render(v, templates, "portal_recover", "Lost your key?", portalPath(v))
}

func (p Portal) recoverKeys(v *ui.Visit) error {
	err := p.Mail.Recover(v.Context(), mail.RecoveryRequest{ConsumerID: v.Param("consumer"), Email: v.Posted("email"), Client: p.Host.ClientOf(v.Request)})
	if err != nil {
		p.ShowError(v, err)
		return p.askForAddress(v)
	}
	return p.Conclude(v, ui.Done(portalPath(v),
		"If that address has a license, a mail with its keys is queued. Should none arrive, look in the spam folder, or ask the vendor."))
}
