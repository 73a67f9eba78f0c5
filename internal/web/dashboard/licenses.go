package dashboard

import (
	"net/url"

	"keyward/internal/license"
)

// licenseList is a list of licenses, or what a search found. It shows no keys: a dashboard ends up on shared screens.
type licenseList struct {
	listing[license.Match]
	Source license.Source
	Plans  []string
	// Typed is what was searched for, and More leads to the matches that did not fit.
	Typed string
	More  []item
	Cut   bool
}

func (v *visit) licensePath(id string) string { return v.base() + "/licenses/" + id }

func (d dashboard) showFound(v *visit, typed string) error {
	found, err := v.licenses.Search(v.Context(), typed, perPage)
	if err = d.tolerate(v, err); err != nil {
		return err
	}
	if len(found.Matches) == 1 && found.Matches[0].By == license.ByKey {
		return v.redirect(v.licensePath(found.Matches[0].ID))
	}
	list := licenseList{listing: listing[license.Match]{Rows: found.Matches}, Source: found.Source, Typed: typed, Cut: found.Cut}
	for _, q := range found.More {
		for name, value := range map[string]string{"email": q.Email, "reference": q.Reference, "domain": q.Domain, "name": q.Search} {
			if value != "" {
				list.More = append(list.More, item{Name: name, Href: "?" + url.Values{name: {value}}.Encode()})
			}
		}
	}
	return render(v, "licenses", "Licenses", list)
}

func (d dashboard) listLicenses(v *visit) (err error) {
	if typed := d.sought(v); typed != "" {
		return d.showFound(v, typed)
	}
	q := license.Query{
		Email: v.filter("email"), Reference: v.filter("reference"), Domain: v.filter("domain"), Search: v.filter("name"),
		Status: license.Status(v.filter("status")), Plan: v.filter("plan"), Limit: perPage,
	}
	if q.Status == "expiring" {
		q.Status = ""
		q = expiringSoon(q)
	}
	if q.After, err = v.after(); err != nil {
		return err
	}
	page, err := v.licenses.List(v.Context(), q)
	if err = d.tolerate(v, err); err != nil {
		return err
	}
	list := licenseList{Source: page.Source}
	list.Next, list.Total = byCursor(v, page.Page).Next, page.Total
	for _, l := range page.Items {
		list.Rows = append(list.Rows, license.Match{License: l})
	}
	if list.Plans, err = planCodes(v); err != nil {
		return err
	}
	return render(v, "licenses", "Licenses", list)
}
