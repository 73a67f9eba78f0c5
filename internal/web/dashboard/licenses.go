package dashboard

import (
	"net/http"

	"github.com/go-chi/chi/v5"

	"keyward/internal/consumer"
	"keyward/internal/license"
)

// listLicenses shows no keys: a dashboard ends up on shared screens.
func (d dashboard) listLicenses(w http.ResponseWriter, r *http.Request) error {
	c, err := d.Consumers.Get(r.Context(), chi.URLParam(r, "id"))
	if err != nil {
		return err
	}
	q := license.Query{Domain: filter(r, "domain"), Search: filter(r, "q"), Status: license.Status(filter(r, "status")), Limit: perPage}
	if q.After, err = after(r); err != nil {
		return err
	}
	licenses, err := d.Licenses(c)
	if err != nil {
		return err
	}
	page, err := licenses.List(r.Context(), q)
	if err != nil {
		return err
	}
	return render(w, r, http.StatusOK, "licenses", "Licenses of "+c.Name, struct {
		listing[license.License]
		Consumer consumer.Consumer
		Source   license.Source
	}{byCursor(r, page.Page), c, page.Source})
}
