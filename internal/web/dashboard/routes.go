package dashboard

import (
	"net/http"
	"path"
	"strings"

	"github.com/go-chi/chi/v5"

	"keyward/internal/consumer"
	"keyward/internal/fault"
	"keyward/internal/license"
)

// What a page needs of the token that signed in. An admin's may do everything.
const (
	anyone = consumer.Ability("")
	read   = consumer.ReadLicenses
	write  = consumer.WriteLicenses
	remove = consumer.DeleteLicenses
	admin  = consumer.ManageConsumers
)

// inside starts the routes that work in one consumer.
const inside = "/consumers/{consumer}"

var errNoSuchPage = fault.New(fault.NotFound, "there is no such page")

// New returns the pages, to be mounted at /admin.
func New(deps Deps) http.Handler {
	d := dashboard{deps}
	r := chi.NewRouter()
	r.Use(d.protect)
	r.NotFound(d.show(anyone, func(*visit) error { return errNoSuchPage }))
	r.MethodNotAllowed(func(w http.ResponseWriter, req *http.Request) { leadToPage(r, w, req) })
	r.Get("/static/{file}", serveStatic)
	r.Get("/login", d.open(showLogin))
	r.Post("/login", d.open(d.login))
	r.Post("/logout", d.open(d.logout))
	d.consumerRoutes(r)
	d.licenseRoutes(r)
	d.operatorRoutes(r)
	return r
}

// leadToPage answers a GET of a form's address, such as after signing in again, with the page above it.
func leadToPage(routes chi.Routes, w http.ResponseWriter, r *http.Request) {
	above := path.Dir(strings.TrimPrefix(r.URL.EscapedPath(), "/admin"))
	for len(above) > 1 && !routes.Match(chi.NewRouteContext(), http.MethodGet, above) {
		above = path.Dir(above)
	}
	if r.URL.RawQuery != "" {
		above += "?" + r.URL.RawQuery
	}
	http.Redirect(w, r, "/admin"+above, http.StatusSeeOther) //nolint:gosec // always below /admin
}

func (d dashboard) consumerRoutes(r chi.Router) {
	r.Get("/consumers", d.show(admin, d.listConsumers))
	r.Post("/consumers", d.act(admin, d.createConsumer, d.listConsumers))
	r.Post("/consumers/search", d.show(admin, d.searchIn(func(*visit) string { return "/admin/consumers" }, maxSought)))
	r.Get(inside, d.show(admin, d.showConsumer))
	for suffix, do := range map[string]action{
		"": d.updateConsumer, "/lock-out": d.setActive(false), "/let-in": d.setActive(true), "/delete": d.deleteConsumer,
		"/tokens": d.createToken, "/tokens/{token}/revoke": d.revokeToken,
	} {
		r.Post(inside+suffix, d.act(admin, do, d.showConsumer))
	}
	r.Get(inside+"/provider", d.show(admin, d.showAccount))
	for suffix, do := range map[string]action{
		"": d.tuneAccount, "/check": d.checkAccount, "/hold": d.holdAccount(true), "/reset": d.holdAccount(false),
	} {
		r.Post(inside+"/provider"+suffix, d.act(admin, do, d.showAccount))
	}
}

func (d dashboard) licenseRoutes(r chi.Router) {
	const one, plan = inside + "/licenses/{license}", inside + "/plans/{plan}"
	showLicense, showPlan := ifReader(d.showLicense), ifReader(d.showPlan)
	r.Get(inside+"/home", d.show(anyone, d.home))
	r.Get(inside+"/licenses", d.show(read, d.listLicenses))
	r.Post(inside+"/licenses", d.show(read, d.searchIn(func(v *visit) string { return v.base() + "/licenses" }, license.MaxSearch)))
	r.Get(inside+"/issue", d.show(write, newLicense))
	r.Post(inside+"/issue", d.act(write, issue, newLicense))

	r.Get(one, d.show(read, d.showLicense))
	r.Post(one+"/check", d.show(read, d.showLicense))
	r.Post(one+"/reveal", d.act(read, onLicense(d.reveal), showLicense))
	r.Post(one+"/certificate", d.show(read, d.downloadCertificate))
	r.Post(one+"/delete", d.act(remove, onLicense(deleteLicense), showLicense))
	for suffix, do := range map[string]func(*visit, license.License) (outcome, error){
		"/suspend": suspend, "/reinstate": reinstate, "/rotate": rotate, "/renew": renew,
		"/usage": useMeter, "/seats": addSeat, "/seats/{seat}/free": freeSeat,
	} {
		r.Post(one+suffix, d.act(write, onLicense(do), showLicense))
	}
	r.Get(one+"/edit", d.show(read, editLicense))
	r.Post(one+"/edit", d.act(write, onLicense(updateLicense), ifReader(editLicense)))

	r.Get(inside+"/plans", d.show(read, d.listPlans))
	r.Get(inside+"/new-plan", d.show(write, newPlan))
	r.Post(inside+"/new-plan", d.act(write, createPlan, newPlan))
	r.Get(plan, d.show(read, d.showPlan))
	r.Post(plan, d.act(write, d.updatePlan, showPlan))
	r.Post(plan+"/delete", d.act(remove, d.deletePlan, showPlan))

	r.Get(inside+"/files", d.show(anyone, showFiles))
	r.Get(inside+"/files/export", d.show(read, d.export))
	r.Post(inside+"/files/upload", d.signedIn(write, d.upload))
	r.Get(inside+"/files/{upload}", d.show(write, d.preview))
	r.Post(inside+"/files/{upload}", d.act(write, d.importUpload, showFiles))
}
