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

// SearchText returns the text of the search box. A link may also give it unencrypted, as the parameter q.
func (d Dashboard) SearchText(v *Visit) string {
	sealed, _ := base64.RawURLEncoding.DecodeString(v.Filter(sealedSearch))
	if plain, err := d.Keys.Open(sealedSearch, sealed); err == nil {
		return string(plain)
	}
	return v.Filter("q")
}

// RedirectSearch handles a posted search by redirecting to a list, with the filters and the encrypted text in
// the URL. Text longer than longest matches nothing, so it is cut just past that length to keep the URL short.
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
