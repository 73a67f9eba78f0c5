package ui

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"strings"
)

// Someone may paste a license key into any search box, and an imported key can look
// like anything. So the box is posted, and the address of its results has it encrypted.
const sealedSearch = "search"

// SearchText returns the text of the search box. A link may give it in the clear.
func (d Dashboard) SearchText(v *Visit) string {
	sealed, _ := base64.RawURLEncoding.DecodeString(v.Filter(sealedSearch))
	if plain, err := d.Keys.Open(sealedSearch, sealed); err == nil {
		return string(plain)
	}
	return v.Filter("q")
}

// RedirectSearch sends the browser to a list, with a form's filters and the text of its box. It keeps
// the address short by cutting the text past a length at which nothing matches.
func (d Dashboard) RedirectSearch(list func(*Visit) string, longest int, filters ...string) Page {
	return func(v *Visit) error {
		query := url.Values{}
		for _, name := range filters {
			if value := v.Posted(name); value != "" {
				query.Set(name, value)
			}
		}
		if typed := v.Posted("q"); typed != "" {
			query.Set(sealedSearch, base64.RawURLEncoding.EncodeToString(d.Keys.Seal(sealedSearch, fmt.Appendf(nil, "%.*s", longest+1, typed))))
		}
		return v.Redirect(strings.TrimSuffix(list(v)+"?"+query.Encode(), "?"))
	}
}
