package license

import "github.com/go-json-experiment/json/jsontext"

// Audited returns the license's own fields as the audit trail may show them. The key is left blank, and
// the plan is named by its code, as it is in the API.
func (l License) Audited() jsontext.Value { return encode(l.auditedFields()) }

func (l License) auditedFields() ownFields {
	own := l.ownFields()
	own.Key = ""
	own.Plan = l.TermsOrTags().Follows().Code
	return own
}
