// Package portal is the page where a vendor's customer looks after their own license.
// The key is posted once, and then kept in an encrypted cookie, so that no address holds it.
// A form does no harm if it is sent twice.
package portal

import (
	"context"
	"embed"
	"html/template"
	"net/http"
	"net/url"
	"time"

	"github.com/go-chi/chi/v5"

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

var templates = ui.NewTemplates(files, template.FuncMap{"seatName": seatName})

// Handler returns the routes, to be mounted at /portal.
func (p Portal) Handler() http.Handler {
	const own = "/{consumer}/licenses/{license}"
	r := chi.NewRouter()
	r.Use(p.Protect)
	r.NotFound(p.Public(func(*ui.Visit) error { return ui.ErrNoSuchPage }))
	r.Get("/static/{file}", ui.ServeStatic)
	r.Get("/{consumer}", p.forAnyone(p.askForKey))
	r.Post("/{consumer}", p.forCustomer(openLicense))
	r.Get("/{consumer}/recover", p.forAnyone(p.askForAddress))
	r.Post("/{consumer}/recover", p.forAnyone(p.recoverKeys))
	// Customers may have these addresses as bookmarks.
	r.Get("/{consumer}/{form:free|certificate}", p.Public(func(v *ui.Visit) error { return v.Redirect(portalPath(v)) }))

	r.Get(own, p.forCustomer(p.showLicense))
	r.Post(own, p.forCustomer(p.showLicense))
	r.Post(own+"/free", p.forCustomer(p.freeSeat))
	r.Post(own+"/certificate", p.forCustomer(p.prepareCertificate))
	r.Post(own+"/download", p.forCustomer(p.downloadCertificate))
	r.Post(own+"/close", p.forAnyone(closeLicense))
	r.Get(own+"/{form:free|certificate|download|close}", p.Public(func(v *ui.Visit) error {
		return v.Redirect(licensePath(v, v.Param("license")))
	}))
	return r
}

func portalPath(v *ui.Visit) string { return "/portal/" + url.PathEscape(v.Param("consumer")) }

func licensePath(v *ui.Visit, id string) string {
	return portalPath(v) + "/licenses/" + url.PathEscape(id)
}

// forAnyone returns the handler of a page that needs no key.
func (p Portal) forAnyone(next ui.Page) http.HandlerFunc {
	return p.Public(func(v *ui.Visit) error {
		v.Request = p.Host.AdmitLicensee(v.Request, v.Param("consumer"))
		if err := p.ParseForm(v); err != nil {
			return err
		}
		p.TakeOutcome(v)
		return next(v)
	})
}

// vendorWait is short, because the forms are of use without the vendor's name.
const vendorWait = time.Second

// nameVendor puts the vendor's name on a page that anyone may open, within the limit for the visitor's address.
func (p Portal) nameVendor(v *ui.Visit) {
	if !p.Host.AdmitStranger(v.Request) {
		return
	}
	ctx, cancel := context.WithTimeout(v.Context(), vendorWait)
	defer cancel()
	v.Vendor, _ = p.Licensees.Vendor(ctx, v.Param("consumer"))
}
