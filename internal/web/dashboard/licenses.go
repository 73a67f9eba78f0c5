package dashboard

import (
	"encoding/base64"
	"net/url"

	"keyward/internal/fault"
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

// search takes its text from a form, and seals it for the address: it may be a key.
func (d dashboard) search(v *visit) error {
	if typed := v.posted("q"); typed != "" {
		sealed := d.Keys.Seal("search "+v.session, []byte(typed[:min(len(typed), license.MaxSearch+1)])) // enough to be refused
		return v.redirect(v.base() + "/licenses?found=" + base64.RawURLEncoding.EncodeToString(sealed))
	}
	return v.redirect(v.base() + "/licenses")
}

func (d dashboard) showFound(v *visit) error {
	sealed, _ := base64.RawURLEncoding.DecodeString(v.filter("found"))
	typed, err := d.Keys.Open("search "+v.session, sealed)
	if err != nil {
		d.explain(v, fault.Invalid("q", "was made in another session; type it again"))
		return render(v, "licenses", "Licenses", licenseList{})
	}
	found, err := v.licenses.Search(v.Context(), string(typed), perPage)
	if err = d.tolerate(v, err); err != nil {
		return err
	}
	if len(found.Matches) == 1 && found.Matches[0].By == license.ByKey {
		return v.redirect(v.licensePath(found.Matches[0].ID))
	}
	list := licenseList{listing: listing[license.Match]{Rows: found.Matches}, Source: found.Source, Typed: asText(string(typed)), Cut: found.Cut}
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
	if v.filter("found") != "" {
		return d.showFound(v)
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
