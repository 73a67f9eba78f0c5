package dashboard

import (
	"net/http"
	"net/url"

	"github.com/go-chi/chi/v5"

	"keyward/internal/field/cursor"
	"keyward/internal/license"
)

// Portal returns the customers' page, to be mounted at /portal. It has no session:
// each of its forms sends the key again, and does no harm if it is sent twice.
func Portal(deps Deps) http.Handler {
	d := dashboard{deps}
	r := chi.NewRouter()
	r.Use(d.protect)
	r.NotFound(d.open(func(*visit) error { return errNoSuchPage }))
	r.Get("/static/{file}", serveStatic)
	r.Get("/{consumer}", d.open(askForKey))
	r.Post("/{consumer}", d.forCustomer(showOwn))
	r.Post("/{consumer}/free", d.forCustomer(d.freeOwnSeat))
	r.Post("/{consumer}/certificate", d.forCustomer(d.certifyOwn))
	r.Get("/{consumer}/{form:free|certificate}", d.open(askForKey))
	return r
}

func portalPath(v *visit) string { return "/portal/" + url.PathEscape(v.param("consumer")) }

// askForKey is the same for any consumer, so that it tells nobody which exist.
func askForKey(v *visit) error { return render(v, "portal_key", "Your license", portalPath(v)) }

// forCustomer adapts a page for the holder of a key.
func (d dashboard) forCustomer(p func(*visit, license.SelfService) error) http.HandlerFunc {
	return d.open(func(v *visit) (err error) {
		if v.Request, err = d.Host.AdmitLicensee(v.Request, v.param("consumer")); err != nil {
			return err
		}
		if err := d.parseForm(v); err != nil {
			return err
		}
		own, err := d.own(v)
		if err != nil {
			d.explain(v, err)
			return askForKey(v)
		}
		return p(v, own)
	})
}

func (d dashboard) own(v *visit) (license.SelfService, error) {
	return d.Licensees.SelfService(v.Context(), license.Credential{ConsumerID: v.param("consumer"), Key: v.posted("key")})
}

func showOwn(v *visit, own license.SelfService) error {
	after, err := cursor.Parse(v.posted("cursor"))
	if err != nil {
		return err
	}
	seats, err := own.Seats(v.Context(), after, perPage)
	if err != nil {
		return err
	}
	return render(v, "portal", "Your license", struct {
		license.KeyMatch
		Path  string
		Seats cursor.Page[license.Activation]
	}{own.KeyMatch, portalPath(v), seats})
}

func (d dashboard) freeOwnSeat(v *visit, own license.SelfService) error {
	if err := own.Free(v.Context(), v.posted("seat")); err != nil {
		return err
	}
	own, err := d.own(v)
	if err != nil {
		return err
	}
	v.outcome.Message = "The seat is free. Another machine can take it now."
	return showOwn(v, own)
}

func (d dashboard) certifyOwn(v *visit, own license.SelfService) error {
	answer, err := own.Admit(v.Context(), license.Seat{Fingerprint: v.posted("fingerprint"), Domain: v.posted("domain"), Label: v.posted("label")})
	if err == nil {
		err = d.sendCertificate(v, answer)
	}
	if err == nil {
		return nil
	}
	d.explain(v, err)
	return showOwn(v, own)
}
