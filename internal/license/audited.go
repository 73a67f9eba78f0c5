package license

import "github.com/go-json-experiment/json/jsontext"

// Audited returns the license's own fields as the audit trail may show them. The
// key is blank, and the plan goes by its code, as it does in the API.
func (l License) Audited() jsontext.Value {
	own := l.ownFields()
	own.Key = ""
	own.Plan = l.TermsOrTags().Follows().Code
	return encode(own)
}
