package dashboard

import (
	"encoding/base64"
	"fmt"
)

// Someone may paste a license key into any search box, and an imported key can look
// like anything. So the box is posted, and the address of its results has it encrypted.
const sealedSearch = "search"

// sealBox returns that parameter. It keeps the address short by cutting the text past a length at which nothing matches.
func (d dashboard) sealBox(v *visit, longest int) string {
	return base64.RawURLEncoding.EncodeToString(d.Keys.Seal(sealedSearch, fmt.Appendf(nil, "%.*s", longest+1, v.posted("q"))))
}

// sought returns the text of the search box. A link may give it in the clear.
func (d dashboard) sought(v *visit) string {
	sealed, _ := base64.RawURLEncoding.DecodeString(v.filter(sealedSearch))
	if plain, err := d.Keys.Open(sealedSearch, sealed); err == nil {
		return string(plain)
	}
	return v.filter("q")
}

// searchIn sends the browser to a list, with the text of its box.
func (d dashboard) searchIn(list func(*visit) string, longest int) page {
	return func(v *visit) error {
		if v.posted("q") == "" {
			return v.redirect(list(v))
		}
		return v.redirect(list(v) + "?" + sealedSearch + "=" + d.sealBox(v, longest))
	}
}
