package seller

import (
	"net/url"

	"keyward/internal/fault"
	"keyward/internal/license"
	"keyward/internal/web/dashboard/ui"
)

// licenseList is a list of licenses, or what a search found. It shows no keys: a dashboard ends up on shared screens.
type licenseList struct {
	ui.Listing[license.Match]
	Source license.Source
	Plans  planMenu
	// Typed is what was searched for, and More leads to the matches that did not fit.
	Typed string
	More  []ui.Link
	Cut   bool
	// Parts leads to the search for parts, if that was left out. Stopped is set if it ended before the page was full.
	Parts   string
	Stopped bool
}

func licensePath(v *ui.Visit, id string) string { return v.Base() + "/licenses/" + id }

func search(v *ui.Visit, typed string) (license.Found, error) {
	if v.Filter("parts") == "" {
		return v.Licenses.Search(v.Context(), typed, ui.PerPage)
	}
	after, err := v.Cursor()
	if err != nil {
		return license.Found{}, err
	}
	return v.Licenses.SearchParts(v.Context(), typed, after, ui.PerPage)
}

func (d Dashboard) showFound(v *ui.Visit, typed string) error {
	found, err := search(v, typed)
	err = d.ShowFilterError(v, err)
	if err != nil {
		return err
	}
	if len(found.Matches) == 1 && found.Matches[0].By == license.ByKey {
		return v.Redirect(licensePath(v, found.Matches[0].ID))
	}
	list := licenseList{Listing: ui.Listing[license.Match]{Rows: found.Matches}, Source: found.Source, Typed: typed, Cut: found.Cut}
	parts := v.URL.Query()
	parts.Set("parts", "yes")
	if found.PartsLeftOut {
		list.Parts = "?" + parts.Encode()
	} else if !found.Next.IsZero() {
		parts.Set("cursor", found.Next.String())
		list.Next = "?" + parts.Encode()
		list.Stopped = len(found.Matches) < ui.PerPage
	}
	for _, q := range found.More {
		for name, value := range map[string]string{"email": q.Email, "reference": q.Reference, "domain": q.Domain} {
			if value != "" {
				list.More = append(list.More, ui.Link{Name: name, Href: "?" + url.Values{name: {value}}.Encode()})
			}
		}
	}
	return ui.Render(v, templates, "licenses", "Licenses", list)
}

func (d Dashboard) listLicenses(v *ui.Visit) (err error) {
	if typed := d.SearchText(v); typed != "" {
		return d.showFound(v, typed)
	}
	q := license.Query{
		Email: v.Filter("email"), Reference: v.Filter("reference"), Domain: v.Filter("domain"), Search: v.Filter("name"),
		Status: license.Status(v.Filter("status")), Plan: v.Filter("plan"), Limit: ui.PerPage,
	}
	if q.Status == "expiring" {
		q.Status = ""
		q = expiringSoon(q)
	}
	q.HasReference, err = yesOrNo(v, "has_reference")
	if err != nil {
		return err
	}
	q.After, err = v.Cursor()
	if err != nil {
		return err
	}
	page, err := v.Licenses.List(v.Context(), q)
	err = d.ShowFilterError(v, err)
	if err != nil {
		return err
	}
	list := licenseList{Source: page.Source}
	list.Next = ui.ByCursor(v, page.Page).Next
	list.Total = page.Total
	for _, l := range page.Items {
		list.Rows = append(list.Rows, license.Match{License: l})
	}
	list.Plans, err = readPlanMenu(v)
	if err != nil {
		return err
	}
	return ui.Render(v, templates, "licenses", "Licenses", list)
}

// yesOrNo reads a filter that has those two choices. It returns nil if neither is chosen.
func yesOrNo(v *ui.Visit, name string) (*bool, error) {
	switch v.Filter(name) {
	case "":
		return nil, nil
	case "yes":
		return new(true), nil
	case "no":
		return new(false), nil
	}
	return nil, fault.Invalid(name, "must be yes or no")
}
