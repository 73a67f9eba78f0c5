package portal

import (
	"cmp"
	"errors"
	"maps"
	"net/http"
	"net/url"

	"keyward/internal/fault"
	"keyward/internal/license"
	"keyward/internal/web/dashboard/ui"
)

var errOtherLicense = fault.Invalid("key", "is not the key of the license that this page was opened for")

// forCustomer returns the handler of a page that needs a license key, from the posted form or the cookie.
func (p Portal) forCustomer(next func(*ui.Visit, license.SelfService) error) http.HandlerFunc {
	return p.forAnyone(func(v *ui.Visit) error {
		opened, typed := v.Param("license"), v.PostForm.Has("key")
		key := cmp.Or(v.Posted("key"), v.RememberedKey(licensePath(v, opened)))
		if key == "" && !typed {
			return p.askForKey(v)
		}
		own, err := p.Licensees.SelfService(v.Context(), license.Credential{ConsumerID: v.Param("consumer"), Key: key})
		if err == nil && opened != "" && opened != own.ID {
			err = errOtherLicense
		}
		switch {
		case err == nil:
			v.RememberKey(licensePath(v, own.ID), own.Key)
			return next(v, own)
		case typed, errors.Is(err, license.ErrNoSelfService):
			p.ShowError(v, err)
			return p.askForKey(v)
		default:
			return err
		}
	})
}

// askForKey shows the form for a license key. The form goes to the visit's own address, and carries what else was
// sent, so a customer who has to enter the key again loses nothing.
func (p Portal) askForKey(v *ui.Visit) error {
	p.nameVendor(v)
	sent := maps.Clone(v.PostForm)
	sent.Del("key")
	sent.Del("was.key")
	return ui.Render(v, templates, "portal_key", "Your license", struct {
		Portal            string
		Address           *url.URL
		Sent              url.Values
		Again, CanRecover bool
	}{Portal: portalPath(v), Address: v.URL, Sent: sent, Again: v.Param("license") != "", CanRecover: p.Mail.HasServer()})
}

func openLicense(v *ui.Visit, own license.SelfService) error {
	return v.Redirect(licensePath(v, own.ID))
}

func closeLicense(v *ui.Visit) error {
	v.ForgetKey(licensePath(v, v.Param("license")))
	return v.Redirect(portalPath(v))
}
