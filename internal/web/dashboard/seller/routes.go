package seller

import (
	"github.com/go-chi/chi/v5"

	"keyward/internal/license"
	"keyward/internal/web/dashboard/ui"
)

// Routes adds the seller's pages to the router of /admin.
func (d Dashboard) Routes(r chi.Router) {
	const one, plan = ui.ConsumerRoute + "/licenses/{license}", ui.ConsumerRoute + "/plans/{plan}"
	showLicense := ui.IfReader(d.showLicense)
	showPlan := ui.IfReader(d.showPlan)
	r.Get(ui.ConsumerRoute+"/home", d.Show(ui.Anyone, d.home))
	r.Get(ui.ConsumerRoute+"/first-steps", d.Show(ui.Reader, d.showFirstSteps))
	r.Get(ui.ConsumerRoute+"/licenses", d.Show(ui.Reader, d.listLicenses))
	r.Post(ui.ConsumerRoute+"/licenses", d.Show(ui.Reader, d.RedirectSearch(func(v *ui.Visit) string { return v.Base() + "/licenses" })))
	r.Get(ui.ConsumerRoute+"/issue", d.Show(ui.Writer, newLicense))
	r.Post(ui.ConsumerRoute+"/issue", d.Act(ui.Writer, ui.Idempotent(issue), newLicense))

	r.Get(one, d.Show(ui.Reader, d.showLicense))
	r.Post(one+"/check", d.Show(ui.Reader, d.checkLicense))
	r.Post(one+"/reveal", d.Act(ui.Reader, onLicense(d.reveal), showLicense))
	r.Post(one+"/certificate", d.Show(ui.Reader, d.downloadCertificate))
	r.Post(one+"/delete", d.Act(ui.Deleter, onLicense(deleteLicense), showLicense))
	for suffix, do := range map[string]func(*ui.Visit, license.License) (ui.Outcome, error){
		"/suspend": suspend, "/reinstate": reinstate, "/rotate": rotate, "/renew": renew,
		"/usage": useMeter, "/top-up": topUp, "/certificates/clear": clearCertificates,
		"/send-key": d.sendKey, "/seats": addSeat, "/seats/{seat}/free": freeSeat,
	} {
		r.Post(one+suffix, d.Act(ui.Writer, onLicense(do), showLicense))
	}
	r.Get(one+"/edit", d.Show(ui.Reader, editLicense))
	r.Post(one+"/edit", d.Act(ui.Writer, onLicense(updateLicense), ui.IfReader(editLicense)))

	r.Get(ui.ConsumerRoute+"/plans", d.Show(ui.Reader, d.listPlans))
	r.Get(ui.ConsumerRoute+"/new-plan", d.Show(ui.Writer, newPlan))
	r.Post(ui.ConsumerRoute+"/new-plan", d.Act(ui.Writer, createPlan, newPlan))
	r.Get(plan, d.Show(ui.Reader, d.showPlan))
	r.Post(plan, d.Act(ui.Writer, d.updatePlan, showPlan))
	r.Post(plan+"/delete", d.Act(ui.Deleter, d.deletePlan, showPlan))

	showStripe := ui.IfReader(d.showStripe)
	r.Get(ui.ConsumerRoute+"/stripe", d.Show(ui.Reader, d.showStripe))
	r.Post(ui.ConsumerRoute+"/stripe", d.Act(ui.Writer, d.configureStripe, showStripe))
	r.Post(ui.ConsumerRoute+"/stripe/remove", d.Act(ui.Deleter, d.removeStripe, showStripe))
	r.Post(ui.ConsumerRoute+"/stripe/{event}/apply", d.Act(ui.Writer, d.applyKeptEvent, showStripe))
	r.Post(ui.ConsumerRoute+"/stripe/{event}/dismiss", d.Act(ui.Deleter, d.dismissKeptEvent, showStripe))

	r.Get(ui.ConsumerRoute+"/mail", d.Show(ui.Reader, d.showMail))
	r.Post(ui.ConsumerRoute+"/mail/{kind}", d.Act(ui.Writer, d.saveMailText, ui.IfReader(d.showMail)))

	r.Get(ui.ConsumerRoute+"/files", d.Show(ui.Anyone, showFiles))
	r.Get(ui.ConsumerRoute+"/files/export", d.Show(ui.Reader, d.export))
	r.Get(ui.ConsumerRoute+"/files/upload", d.Show(ui.Anyone, showFiles))
	r.Post(ui.ConsumerRoute+"/files/upload", d.SignedIn(ui.Writer, d.upload))
	r.Get(ui.ConsumerRoute+"/files/{upload}", d.Show(ui.Writer, d.preview))
	r.Post(ui.ConsumerRoute+"/files/{upload}", d.Act(ui.Writer, d.importUpload, showFiles))
}
