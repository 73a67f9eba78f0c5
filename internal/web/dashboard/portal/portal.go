// Package portal is the page where a vendor's customer looks after their own license.
// It has no session: each form sends the key again, and does no harm if it is sent twice.
package portal

import (
	"embed"
	"net/http"
	"net/url"

	"github.com/go-chi/chi/v5"

	"keyward/internal/field/cursor"
	"keyward/internal/license"
	"keyward/internal/web/dashboard/ui"
)

// Portal is the customers' page.
type Portal struct {
	ui.Dashboard
	Licensees license.LicenseeService
}

//go:embed templates
var files embed.FS

var templates = ui.NewTemplates(files, nil)

// Handler returns the routes, to be mounted at /portal.
func (p Portal) Handler() http.Handler {
	r := chi.NewRouter()
	r.Use(p.Protect)
	r.NotFound(p.Public(func(*ui.Visit) error { return ui.ErrNoSuchPage }))
	r.Get("/static/{file}", ui.ServeStatic)
	r.Get("/{consumer}", p.Public(p.askForKey))
	r.Post("/{consumer}", p.forCustomer(showLicense))
	r.Post("/{consumer}/free", p.forCustomer(p.freeSeat))
	r.Post("/{consumer}/certificate", p.forCustomer(p.downloadCertificate))
	r.Get("/{consumer}/recover", p.Public(p.askForAddress))
	r.Post("/{consumer}/recover", p.Public(p.recoverKeys))
	r.Get("/{consumer}/{form:free|certificate}", p.Public(p.askForKey))
	return r
}

func portalPath(v *ui.Visit) string { return "/portal/" + url.PathEscape(v.Param("consumer")) }

// askForKey shows the form for a license key. It is the same for any consumer id, so it does not reveal which
// consumers exist.
func (p Portal) askForKey(v *ui.Visit) error {
	return ui.Render(v, templates, "portal_key", "Your license", struct {
		Path       string
		CanRecover bool
	}{Path: portalPath(v), CanRecover: p.Mail.HasServer()})
}

// forCustomer returns the handler of a page that needs a license key in the posted form.
func (p Portal) forCustomer(next func(*ui.Visit, license.SelfService) error) http.HandlerFunc {
	return p.Public(func(v *ui.Visit) error {
		v.Request = p.Host.AdmitLicensee(v.Request, v.Param("consumer"))
		if err := p.ParseForm(v); err != nil {
			return err
		}
		own, err := p.selfService(v)
		if err != nil {
			p.ShowError(v, err)
			return p.askForKey(v)
		}
		return next(v, own)
	})
}

func (p Portal) selfService(v *ui.Visit) (license.SelfService, error) {
	return p.Licensees.SelfService(v.Context(), license.Credential{ConsumerID: v.Param("consumer"), Key: v.Posted("key")})
}

func showLicense(v *ui.Visit, own license.SelfService) error {
	after, err := cursor.Parse(v.Posted("cursor"))
	if err != nil {
		return err
	}
	seats, err := own.Seats(v.Context(), after, ui.PerPage)
	if err != nil {
		return err
	}
	outstanding, err := own.Outstanding(v.Context())
	if err != nil {
		return err
	}
	return ui.Render(v, templates, "portal", "Your license", struct {
		license.KeyMatch
		Path        string
		Seats       cursor.Page[license.Activation]
		Outstanding license.Outstanding
	}{KeyMatch: own.KeyMatch, Path: portalPath(v), Seats: seats, Outstanding: outstanding})
}

func (p Portal) freeSeat(v *ui.Visit, own license.SelfService) error {
	if err := own.Free(v.Context(), v.Posted("seat")); err != nil {
		return err
	}
	own, err := p.selfService(v)
	if err != nil {
		return err
	}
	v.Outcome.Message = "The seat is free. Another machine can take it now."
	return showLicense(v, own)
}

func (p Portal) downloadCertificate(v *ui.Visit, own license.SelfService) error {
	answer, err := own.Admit(v.Context(), license.Seat{Fingerprint: v.Posted("fingerprint"), Domain: v.Posted("domain"), Label: v.Posted("label")})
	if err == nil {
		err = p.SendCertificate(v, answer)
	}
	if err == nil {
		return nil
	}
	p.ShowError(v, err)
	return showLicense(v, own)
}
