package ui

import (
	"fmt"
	"net/url"
	"strings"

	"keyward/internal/license"
)

// Someone may paste a license key into any search box, and an imported key can look
// like anything. So the box is posted, and the address of its results has it encrypted.
const sealedSearch = "search"

// SearchText returns the text of the search box. A link may also give it unencrypted, as the parameter q.
func (d Dashboard) SearchText(v *Visit) string {
	if plain, err := v.openText(sealedSearch, v.Filter(sealedSearch)); err == nil {
		return string(plain)
	}
	return v.Filter("q")
}

// RedirectSearch handles a posted search by redirecting to a list, with the filters and the encrypted text in
// the URL. The text is cut just past license.MaxSearch, which keeps the URL short and still shows that it is too long.
func (d Dashboard) RedirectSearch(list func(*Visit) string, filters ...string) Page {
	return func(v *Visit) error {
		query := url.Values{}
		for _, name := range filters {
			if value := v.Posted(name); value != "" {
				query.Set(name, value)
			}
		}
		if typed := v.Posted("q"); typed != "" {
			query.Set(sealedSearch, v.sealText(sealedSearch, fmt.Appendf(nil, "%.*s", license.MaxSearch+1, typed)))
		}
		return v.Redirect(strings.TrimSuffix(list(v)+"?"+query.Encode(), "?"))
	}
}
